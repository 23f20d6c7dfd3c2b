/* The watched scripts by their hashes, each with its committed history. It lives in memory. */
#pragma once

#include "spv/engine/insight.h"
#include "spv/store/starts.h"

/* The heights that the protocol gives to unconfirmed transactions, and one for no transaction. */
enum { HEIGHT_WAITING = 0, HEIGHT_CHAINED = -1, HEIGHT_GONE = -2 };

/* Each table grows by itself, so that none holds up the loop with millions of scripts. */
enum { SCRIPT_TABLES = 64 };

struct indexed_tx {
    struct hash txid;
    int32_t height;
    uint32_t position;
    uint32_t touches; /* how many of its matches are in the histories */
};

/* A transaction makes a coin of the script's, or spends one. Transactions go by their ids. */
struct touch {
    int64_t sats;
    uint32_t tx, coin_tx, coin_n;
    bool spends;
};

/* Names the coin. */
static inline uint64_t touch_coin(const struct touch *touch)
{
    return (uint64_t)touch->coin_tx << 32 | touch->coin_n;
}

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

struct history {
    ARRAY_OF(struct touch) touches;
    size_t standing;    /* how many of them are not gone; they are first, in the protocol's order */
    struct hash status; /* zeroes for none */
    uint32_t top;       /* the height of the last that is mined, or 0 */
    bool is_tidy;       /* those three hold */
    bool is_news;
};

struct script {
    uint32_t mark;    /* of a target with these bytes, plus one; or 0 */
    uint32_t history; /* its place in `histories`, plus one; or 0 */
};

struct index {
    struct engine_parts parts;
    struct map scripts[SCRIPT_TABLES];
    uint32_t mark;                   /* of the first target that is not in them */
    ARRAY_OF(struct indexed_tx) txs; /* by id */
    ARRAY_OF(struct history) histories;
    struct map unconfirmed;     /* their ids, as keys and as values */
    ARRAY_OF(struct hash) news; /* the scripts whose history the last index_follow() moved */
    id_list strays;       /* the items with mined change from a coin that is not known, in order */
    int64_t event;        /* the last that was followed */
    uint64_t kin_changes; /* of the pending set, then */
};

/* Reads all transactions. Nothing may be uncommitted. */
void index_init(struct index *index, struct engine_parts parts, struct sip_key secret);
void index_clear(struct index *index);
/* Takes in some new targets, and all new events. False, with no news, if some are not committed. */
bool index_follow(struct index *index);
bool index_has_all_targets(const struct index *index);

bool index_has_stray_change(const struct index *index, uint32_t item);
/* Zeroes if it is unknown. */
struct script index_script(const struct index *index, const struct hash *hash);
/* Tidy, and never NULL. Good until the next index_follow(). */
const struct history *index_history(struct index *index, struct script script);
/* NULL for one that is unknown or gone. */
const struct indexed_tx *index_tx(const struct index *index, int64_t id);
/* Each transaction of a history in turn, then 0. `*cursor` starts at 0. */
uint32_t history_next_tx(const struct history *history, size_t *cursor);
