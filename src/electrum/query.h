/* A session's parts, and one call as its method sees it. */
#pragma once

#include "header_tree.h"
#include "sight.h"
#include "spv/electrum/session.h"
#include "spv/engine/sending.h"
#include "syntax.h"

#include <sys/queue.h>

#define PROTOCOL(major, minor, patch) ((major)*1000000U + (minor)*1000U + (patch))

enum { MAX_PARAMS = 3, UNKNOWN_AFTER = 20, UNKNOWN_WARNINGS = 4 };

enum error_code {
    CODE_REFUSED = 1, /* as ElectrumX has them */
    CODE_NOT_FOUND = 2,
    CODE_TOO_MUCH = -101,
    CODE_BUSY = -102,
    CODE_NOT_JSON = -32700, /* as JSON-RPC 2.0 has them */
    CODE_BAD_REQUEST = -32600,
    CODE_NO_METHOD = -32601,
    CODE_BAD_PARAMS = -32602,
};

/* What is waited for briefly. */
enum cause { FOR_SCAN, FOR_TIP, FOR_MEMPOOL, FOR_WITNESS, FOR_FEES, CAUSES };

struct counter {
    struct engine *engine;
    struct index index;
    struct sight sight;
    struct header_tree header_tree;
    struct sip_key secret;
    LIST_HEAD(, session) sessions;
    struct session *unmarked; /* from it on, they have yet to look at what was last followed */
    bool has_shifted;         /* by that, any script's standing may have changed */
    bool has_new_tip;         /* by that too */
    struct unknown_warning {
        uint64_t wallet;
        int64_t ms;
    } warnings[UNKNOWN_WARNINGS]; /* the newest first */
    struct buf result, bytes;     /* scratch */
};

struct subscription {
    uint64_t told; /* the start of a status */
    bool is_due, is_postponed;
};

struct session {
    struct counter *counter;
    LIST_ENTRY(session) in_all;

    struct buf input;
    size_t taken, searched; /* offsets: past the line in hand, and as far as no line ends */
    struct text calls;      /* what is left of that line */
    bool in_batch, batch_has_answers, is_over;
    int64_t call_ms; /* when the call in hand began, or 0 */

    uint32_t protocol; /* 0 before the first call */
    char protocol_text[16];
    char *client;
    bool has_said_version;

    bool wants_tips;
    struct block_ref told_tip;
    struct map subscriptions;  /* by script hash */
    ARRAY_OF(struct hash) due; /* those from `due_next` on may have news */
    size_t due_next;
    ARRAY_OF(struct hash) postponed; /* their news waits until the tip has moved, or been told */

    int64_t rests_until_ms[CAUSES];      /* after a wait in vain */
    struct hash sent[MAX_SENT_TOGETHER]; /* by the call in hand */
    size_t sent_count;

    bool is_served;                  /* it has been told of a watched address */
    bool is_watched;                 /* some address that it asked about is */
    uint64_t unknown[UNKNOWN_AFTER]; /* until then, the starts of the first that were not */
    size_t unknown_count;
};

struct query {
    struct session *session;
    struct counter *counter;
    struct text params[MAX_PARAMS];
    int64_t now_ms;
    bool is_repeat; /* it has been put off before */
    struct buf *result;
    enum error_code code; /* 0 while all is well */
    struct error *error;
};

/* A method that does not finish is called again from its start. */
enum outcome { QUERY_DONE, QUERY_MORE, QUERY_WAITS };

PRINTF_LIKE(3, 4)
enum outcome query_fail(struct query *query, enum error_code code, const char *format, ...);

/* Each is false, and has failed the call, if the parameter is of another kind. */
bool query_hash(struct query *query, size_t place, struct hash *hash);
bool query_number(struct query *query, size_t place, uint32_t *number);
/* These two leave the value as it is for a parameter that is absent. */
bool query_optional_number(struct query *query, size_t place, uint32_t *number);
bool query_optional_flag(struct query *query, size_t place, bool *flag);

/* Whether to wait on. The calls behind one that has waited in vain do not wait again. */
bool query_has_patience(struct query *query, enum cause cause);

/* Whether it began so long ago. */
static inline bool query_has_lasted(const struct query *query, int64_t ms)
{
    return query->now_ms - query->session->call_ms >= ms;
}

/* Hashes in display order, as an array. */
void put_branch(struct buf *out, const char *key, const struct hash *hashes, size_t count);
