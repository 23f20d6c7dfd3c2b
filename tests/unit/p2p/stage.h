/* The pool and header sync, or another client, among scripted nodes on virtual time. */
#pragma once

#include "spv/p2p/header_sync.h"
#include "support/responder.h"

enum {
    START_MS = 1000,
    PLAIN_NODE = SERVICE_NETWORK | SERVICE_WITNESS,
    FILTER_NODE = PLAIN_NODE | SERVICE_FILTERS,
    MAX_NODES = 1100,
    NOTED_DIALS = 64,
};

enum conduct {
    SERVES,
    REFUSES, /* its port is closed */
    IS_GONE, /* nothing comes back at all */
    IS_MUTE, /* it accepts, and says nothing */
};

/* A test may change the first group of fields at any time. */
struct node {
    enum conduct conduct;
    uint64_t services, rumoured; /* what it offers, and what gossip says that it does */
    bool speaks_v2;
    int64_t round_trip;
    const struct header *headers; /* by height */
    uint32_t first, height;
    uint32_t boast;                   /* added to the height that it claims */
    const char *quits_on, *mute_from; /* commands */
    bool ignores_getheaders, ignores_pings;
    bool serves_blocks;            /* filtered ones, with no match */
    struct span gives;             /* a transaction, with which it answers any `getdata` */
    int64_t greeting_ms, block_ms; /* its work on `version`, and on each block */
    uint32_t stuck_at;             /* if not 0, every answer starts with that header */
    uint32_t long_from;            /* if not 0, headers from there on have 164 bytes */
    size_t knows_from, knows;      /* the nodes that it gossips */

    struct endpoint endpoint;
    size_t dials, refused_openings, greetings, getheaders, txs_given;
    int64_t dialled_ms[NOTED_DIALS]; /* since the start */
    int64_t busy_until;
    peer_id link;
    bool greeted, encrypted, muted;
    struct responder responder;
};

struct arrival;

/* What the nodes talk to. */
struct client {
    void (*step)(void); /* sets `stage.env.wake_ms` */
    void (*take)(const struct arrival *arrival);
};

struct stage {
    struct client client; /* stage_start() makes it the pool and header sync */
    struct network network;
    struct env env;
    struct chain chain;
    struct pool pool;
    struct header_sync headers;
    struct pool_config config; /* its lists are filled in by stage_start() */
    const struct block_ref *checkpoint;
    struct node nodes[MAX_NODES];
    size_t node_count;
    size_t resolvable;    /* so many of the first nodes are each DNS seed's answer */
    char looked_up[1024]; /* the names, each followed by a space */
    size_t strange_dials; /* of endpoints that are no node's */
    uint32_t last_fork;   /* of the last reorg */
    size_t warnings;
    int64_t clock_error; /* the seconds by which the client's clock is fast */
};

extern struct stage stage;

/* A fixture. The network is regtest, from a genesis block of its own; nodes have 20 more. */
void stage_set_up(void);
void stage_tear_down(void);
/* The chain that nodes have unless told otherwise, mined as far as `height`. */
const struct header *stage_headers(uint32_t height);
/* A v1 node at a public address in a group of its own, 100 ms away. */
struct node *stage_add(enum conduct conduct, uint64_t services);
/* Starts, or commits and restarts, with so many of the first nodes as --connect or --seed-node. */
void stage_start(size_t named, size_t seed_nodes);
/* Ends every connection, and tells nobody. */
void stage_cut_links(void);
/* Sets the nodes' clock, and how far the client's is ahead of it. */
void stage_set_time(int64_t time, int64_t clock_error);
void stage_run(int64_t ms);
/* Runs until it holds, and returns how long that took. Fails after an hour. */
int64_t stage_run_until(bool (*holds)(void));
int64_t stage_elapsed(void);

/* NULL unless the node is a ready, fit peer. */
struct peer *peer_of(const struct node *node);
/* Puts it on the stage's one other chain, whose blocks after `fork` are `gap` seconds apart. */
void fork_off(struct node *node, uint32_t fork, uint32_t height, uint32_t gap);
void node_hang_up(struct node *node);
/* Sends its headers from `first` to `last` unasked. */
void node_announce(struct node *node, uint32_t first, uint32_t last);
void node_gossip(struct node *node);
