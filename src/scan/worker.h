/* A peer as the scan sees it: what it has been asked, and how fast it answers. */
#pragma once

#include "spv/bitcoin/block.h"
#include "spv/scan/scanner.h"
#include "spv/store/peers.h"

enum lane_role { LANE_LIVE, LANE_RECENT, LANE_HISTORY, LANE_CHECK, LANE_COUNT };

enum ask_kind {
    ASK_NOTHING,
    ASK_MERKLE,      /* a filtered block */
    ASK_FILTER_HASH, /* a compact filter's hash, to compare with another peer's */
    ASK_FILTER,      /* the hash and the filter */
    ASK_BLOCK,
};

enum filter_verdict { VERDICT_NONE, VERDICT_RUNNING, VERDICT_MISS, VERDICT_HIT };

struct merkle_answer {
    struct run *run;
    struct merkle_proof proof;
    struct tx *txs; /* one for each match; each owns its `raw`, which is empty until it comes */
    size_t received, bytes;
};

struct filter_answer {
    bool has_hash;
    struct hash hash, header;
    struct span bytes; /* owned */
    enum filter_verdict verdict;
    uint32_t revision; /* of the items that it was matched against */
};

struct block_answer {
    void *bytes;
    struct block block;
};

/* One question about one block. Its worker's queue, its slot and a job may each hold it. */
struct ask {
    unsigned holders;
    enum ask_kind kind;
    bool answered;
    bool at_limit; /* it went out with a full window */
    bool unqueued; /* hardly anything was in flight before it */
    bool at_risk;  /* a coin in an earlier block would waste it */
    uint32_t height;
    struct hash block;
    struct worker *worker;
    struct lane *lane; /* NULL once no slot wants it */
    struct ask *next_in_slot, *next_in_queue;
    uint64_t barrier;
    int64_t asked_ms, answered_ms;
    size_t weight; /* bytes counted as held */
    union {
        struct merkle_answer merkle;
        struct filter_answer filter;
        struct block_answer whole;
    };
};

/* How much may be in flight, which follows the delay of the answers. */
struct window {
    uint32_t size, used;
};

struct audit {
    bool waiting, done;
    uint32_t from;
    struct filter_claim claim;
    struct hash stop;
    uint64_t barrier;
    int64_t asked_ms;
};

struct listener {
    bool listens;
    bool urgent; /* the next read of its mempool may use the reserve */
    int64_t capped_ms;
    int64_t grown_ms, last_grown_ms; /* the first and the latest growth since its last read */
    uint64_t size;                   /* a measure of the filter at the latest */
    int64_t reloads_paid_ms;         /* when the pauses for its reloads so far will have run out */
    struct coverage read;
    int64_t reads_ms[3]; /* the last three, newest first */
    double ban_score;
    size_t fetching;
};

/* Lives on after its peer for as long as an answer of its does, so that a liar can still be named.
 */
struct worker {
    unsigned holders;
    struct scanner *scanner;
    struct peer *peer; /* NULL once it is gone */
    uint64_t group, ban_id;
    struct endpoint_text name;
    bool convicted;

    struct ask *first, *last; /* unanswered, in the order asked */
    struct window light, heavy;
    unsigned strays, disputes;
    unsigned refusals; /* since its last answer */
    int64_t rest_ms;   /* it is asked nothing before this */
    int64_t rested_ms; /* how long its recent refusals have held things up */
    int64_t answered_ms, late_ms, benched_ms;
    int64_t delay_ms; /* the usual round trip, if the line is jittery */
    double pace_ms;   /* for one light answer */
    unsigned samples, slow_streak;
    bool late;

    struct bloom mirror; /* what its filter holds by now; no bits if it has none */
    struct coverage coverage;
    unsigned loads;
    int64_t loaded_ms;
    double base_rate;
    struct run *runs[LANE_COUNT];
    struct ask *receiving; /* a filtered block whose transactions are arriving */

    struct audit audit;
    struct listener listener;
};

struct worker *worker_create(struct scanner *scanner, struct peer *peer);
/* Its peer is gone. Gives up what it was asked, and the scanner's hold on it. */
void worker_retire(struct worker *worker);
/* Each worker whose peer is ready and fit in turn, then NULL. `*cursor` starts at 0. */
struct worker *worker_next(const struct scanner *scanner, size_t *cursor);

/* How many more of that kind it may be asked now. Small top-ups wait, to save messages. */
uint32_t worker_room(const struct worker *worker, enum ask_kind kind);
/* Late, refusing or far slower than the rest: used only where no other can serve. */
bool worker_is_benched(const struct worker *worker);
/* The same, but one short delay is forgiven: it is still worth waiting for. */
bool worker_is_written_off(const struct worker *worker);
/* Whether it has the block or, being just behind or still syncing, is worth waiting for. */
bool worker_has_or_gets(const struct worker *worker, uint32_t height, int64_t patience_ms);
/* Gives up asks that its barriers have passed, and notices lateness. */
void worker_check(struct worker *worker);
/* Bans it and warns `peer_omitted`. `deed` follows its name. */
PRINTF_LIKE(2, 3) void worker_convict(struct worker *worker, const char *deed, ...);

/* Queues a new ask; the caller sends it. */
struct ask *worker_ask(struct worker *worker, enum ask_kind kind, uint32_t height);
/* The first unanswered ask of that kind for the block. If there is none, counts a stray message. */
struct ask *worker_find(struct worker *worker, enum ask_kind kind, const struct hash *block);
/* Takes an ask off the queue with an answer of `weight` bytes. The ask may be gone afterwards. */
void ask_answer(struct ask *ask, size_t weight);
void ask_release(struct ask *ask);
