/* Decides which blocks to ask of which peers, and passes what they prove to the ledger. */
#pragma once

#include "spv/bitcoin/bloom.h"
#include "spv/p2p/header_sync.h"
#include "spv/scan/source.h"
#include "spv/watch/ledger.h"

struct scan_config {
    enum source source;
    uint32_t quorum;        /* as far as the named peers allow */
    uint32_t stated_quorum; /* as the user gave it */
    uint32_t confirmations;
    double fp_rate;
    bool proxied, mempool, once;
};

struct scanner;

/* Borrows the other parts. */
struct scanner *scanner_create(const struct scan_config *config, struct header_sync *headers,
                               struct ledger *ledger);
void scanner_destroy(struct scanner *scanner);
/* Whether it has moved on since the last scanner_save(). */
bool scanner_has_changes(const struct scanner *scanner);
void scanner_save(struct scanner *scanner);

void scanner_on_ready(struct scanner *scanner, struct peer *peer);
void scanner_on_closed(struct scanner *scanner, const struct peer *peer);
void scanner_on_message(struct scanner *scanner, struct peer *peer, const struct message *message);
void scanner_on_job_done(struct scanner *scanner, struct job *job);
/* The blocks after `fork` have left the best chain. Undoes them in the ledger too. */
void scanner_undo(struct scanner *scanner, uint32_t fork);
void scanner_step(struct scanner *scanner);

struct scan_status {
    uint32_t scanned, checked; /* heights */
    bool headers_known;        /* the peers have told their tip, and one of them is still here */
    bool tip_scanned;
    bool caught_up;   /* nothing is left to do for now */
    bool backfilling; /* some item is behind the tip */
    bool in_bulk;     /* so much is under way that a commit can wait a moment */
    enum source source;
    uint64_t blocks, false_positives;
    const struct bloom *filter; /* the last that was built, or NULL */
    const char *refusal;        /* a download is too large to start unasked, or NULL */
};

struct scan_status scanner_status(struct scanner *scanner);
size_t scanner_in_flight(const struct scanner *scanner, const struct peer *peer);
bool scanner_gave_filter(const struct scanner *scanner, const struct peer *peer);
/* A check covers only the items that are on. This has the others resume where one is due. */
void scanner_doubt_items_off(struct scanner *scanner);
/* Where a scan was last refused as too large, in any run, or 0. */
uint32_t scanner_refused_from(const struct scanner *scanner);
/* Whether a block from `height` on was scanned by fewer peers than the quorum. */
bool scanner_has_unchecked(const struct scanner *scanner, uint32_t height);
