/* Which peers are listened to, and keeping what they relay as wide as the watch list. */
#pragma once

#include "hearing.h"
#include "spv/scan/scanner.h"

/* Zeroed is a new peer. */
struct listener {
    bool listens;              /* under a bloom filter */
    bool urgent;               /* the next read of its mempool may use the reserve */
    int64_t capped_ms;         /* when it last relayed more than it may have waiting */
    int64_t reloads_ms;        /* when the pauses for its reloads so far will have run out */
    struct growth read, grown; /* its filter at the last read, and now */
    int64_t first_grown_ms, last_grown_ms; /* since that read */
    int64_t reads_ms[3];                   /* the last three, newest first */
    double ban_score;
    /* Without a filter. */
    int64_t spoke_ms;  /* its last announcement */
    int64_t missed_ms; /* the first news from another since then */
    size_t missed;     /* how much of that there has been */
};

struct listening {
    struct scanner *scanner;
    struct pool *pool;
    struct ledger *ledger;
    struct chain *chain;
    struct hearing *hearing;
    struct listener listeners[MAX_PEERS];
    uint32_t tip; /* the chain's height, or 0 while that is not known */
    int64_t reconnected_ms;
    bool is_unfiltered;  /* new connections are to relay everything */
    bool owes_reread;    /* of a whole mempool, if one is wanted at all */
    uint32_t remembered; /* the list's revision when what was fetched was last forgotten */
};

/* True if a peer was asked for its mempool, and what was fetched before may match more now. */
bool listening_step(struct listening *listening, const struct scan_status *scan);
/* The peer has announced transactions, of which no other had announced `news`. */
void listening_on_announced(struct listening *listening, const struct peer *peer, size_t news);
/* The lost blocks' transactions are back in the mempools, and nodes do not announce them again. */
void listening_on_reorg(struct listening *listening);
