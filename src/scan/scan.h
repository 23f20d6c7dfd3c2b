/* The scanner's state, and what its parts offer each other. */
#pragma once

#include "lane.h"
#include "question.h"

enum {
    SOFT_HELD_BYTES =
        8 << 20, /* answers waiting their turn; above this, no lane opens more slots */
    MAX_HELD_BYTES = 32 << 20, /* above this, answers that came early are dropped */
    TIP_PATIENCE_MS = 2000,    /* for a second peer to get a new block */
};

struct scanner {
    struct scan_config config;
    struct env *env;
    struct pool *pool;
    struct header_sync *headers;
    struct chain *chain;
    struct watchlist *list;
    struct ledger *ledger;

    struct worker *workers[MAX_PEERS];
    struct lane lanes[LANE_COUNT];
    struct question question;
    struct script_query *query;
    struct unchecked unchecked;
    struct mempool *mempool; /* NULL if it is not watched */

    uint32_t live_next;  /* the first block not yet scanned as a new one, or NO_HEIGHT */
    uint32_t resumed_at; /* where that stood before it skipped ahead in this run */
    enum source live_source;
    bool headers_known, live_placed;
    bool has_pending;
    uint32_t tip;          /* when last looked at */
    bool check_is_urgent;  /* a prompt peer can do the check */
    bool check_is_awaited; /* the scan is not done without it */
    bool changed;
    struct coverage windows; /* the watch list's, when last looked at */
    uint64_t settled_tip;
    size_t held_bytes;

    struct error refusal; /* empty if there is none */
    bool refusal_is_final, refusal_told;
    int64_t quorum_warned_ms, cap_warned_ms;
    uint64_t blocks, false_positives;
};

/* scanner.c: a peer can bring some warnings about at will, so each is spaced out. */
bool may_warn(const struct scanner *scanner, int64_t *last_ms);

/* source.c */
struct choices {
    enum source at[3];
    size_t count;
};
/* The best source that peers offer for items with these blind spots, from `height` on.
 * SOURCE_AUTO if there is none to use yet. */
enum source choose_source(struct scanner *scanner, unsigned blind_spots, uint32_t height);
/* Those that may give a second opinion on a range, best first. */
struct choices checking_sources(struct scanner *scanner, uint32_t first, uint32_t last);
/* The one that would be best if every peer offered it. */
enum source ideal_source(struct scanner *scanner, unsigned blind_spots);

/* plan.c: gives each lane its cohort, source and range. */
void plan_lanes(struct scanner *scanner);
/* The check lane's part of that. */
void plan_check(struct scanner *scanner);
unsigned all_blind_spots(const struct scanner *scanner);
/* The first block that some item lacks; 0 while a date has not been looked up. */
uint32_t lowest_unscanned(const struct scanner *scanner);

/* dispatch.c: fills the lane's window with asks. */
void lane_dispatch(struct lane *lane);
/* Whether the worker can ever answer for that block in this lane. */
bool lane_can_use(const struct lane *lane, const struct worker *worker, uint32_t height);

/* take.c: takes the answered blocks at the lane's head. */
void lane_take(struct lane *lane);
void settle_deep(struct scanner *scanner);

/* bloom_source.c */
void load_filter(struct worker *worker);
bool filter_has_run_away(struct worker *worker);
/* The run in which the worker may be asked for that block now, or NULL. May load a filter, unless
 * the block follows the last one of a batch that is not sent yet. */
struct run *bloom_admit(struct lane *lane, struct worker *worker, uint32_t height, bool in_batch);
void bloom_on_merkleblock(struct worker *worker, struct span payload);
/* False if the transaction belongs to no filtered block. */
bool bloom_on_tx(struct worker *worker, const struct tx *tx);
void merkle_answer_clear(struct merkle_answer *answer);

/* filter_source.c */
void filters_request(struct worker *worker, enum ask_kind kind, uint32_t first,
                     const struct hash *stop);
void filters_on_hashes(struct worker *worker, struct span payload);
void filters_on_filter(struct worker *worker, struct span payload);
void filters_on_job_done(struct job *job);
/* Matches the filter again if items were added since. False while that is under way. */
bool filter_is_matched(struct ask *ask);
/* Convicts the peers whose filter of the lane's head block lacks one of its scripts. */
void filters_judge(struct lane *lane, const struct block *block);
void script_query_release(struct script_query *query);

/* claims.c: filters that rest on one peer's word are put to the next peer that comes. */
void claim_extend(struct lane *lane, const struct ask *filter);
void claim_save(const struct lane *lane);
void claim_close(struct lane *lane);
void audit_step(struct worker *worker);
void audit_on_header(struct worker *worker, const struct hash *stop, const struct hash *header);
bool audit_is_awaited(const struct worker *worker);

/* block_source.c */
void blocks_on_block(struct worker *worker, struct span payload);
