/* No proof of work commits to a compact filter. So where a scan rested on one peer's filters, its
 * filter header is stored and put to the next peer that comes. If they differ, the stored header
 * is dropped and those blocks are scanned again. */
#include "scan.h"

enum { CLAIM_BLOCKS = 2000, AUDIT_PATIENCE_MS = 10000 };

void claim_save(const struct lane *lane)
{
    if (lane->claim.first)
        store_save_claim(lane->scanner->env->store, &lane->claim);
}

void claim_close(struct lane *lane)
{
    claim_save(lane);
    lane->claim.first = 0;
}

void claim_extend(struct lane *lane, const struct ask *filter)
{
    struct filter_claim *claim = &lane->claim;
    struct hash linked = hash256_pair(&filter->filter.hash, &claim->header);
    if (!claim->first || claim->last + 1 != filter->height ||
        filter->height - claim->first >= CLAIM_BLOCKS ||
        !hash_equal(&linked, &filter->filter.header)) {
        claim_close(lane);
        *claim = (struct filter_claim){.first = filter->height, .group = filter->worker->group};
    }
    claim->last = filter->height;
    claim->header = filter->filter.header;
}

void audit_step(struct worker *worker)
{
    struct scanner *scanner = worker->scanner;
    struct audit *audit = &worker->audit;
    struct peer *peer = worker->peer;
    if (audit->done || !peer_offers(peer, SERVICE_FILTERS) ||
        !scanner->headers->sources[peer->index].caught_up ||
        (audit->waiting && audit->barrier > peer->barriers_passed))
        return;
    /* Claims that are still being written are put to it too. */
    for (size_t i = 0; audit->from == 0 && i < LANE_COUNT; i++)
        if (scanner->lanes[i].claim.group != worker->group)
            claim_close(&scanner->lanes[i]);
    audit->waiting = false;
    while (!audit->waiting &&
           store_next_claim(scanner->env->store, audit->from, worker->group, &audit->claim)) {
        audit->from = audit->claim.first + 1;
        audit->waiting = audit->claim.last <= peer->common;
    }
    audit->done = !audit->waiting;
    if (audit->done)
        return;
    audit->stop = chain_hash(scanner->chain, audit->claim.last);
    filters_request(worker, ASK_FILTER_HASH, audit->claim.last, &audit->stop);
    audit->barrier = peer_send_barrier(peer);
    audit->asked_ms = scanner->env->now.ms;
}

void audit_on_header(struct worker *worker, const struct hash *stop, const struct hash *header)
{
    struct scanner *scanner = worker->scanner;
    struct audit *audit = &worker->audit;
    const struct filter_claim *claim = &audit->claim;
    if (!audit->waiting || !hash_equal(stop, &audit->stop) ||
        !chain_holds(scanner->chain, &(struct block_ref){claim->last, *stop}))
        return;
    audit->waiting = false;
    audit->from = claim->first; /* another group may have a claim from the same block */
    store_drop_claim(scanner->env->store, claim);
    scanner->env->progress_ms = scanner->env->now.ms;
    if (hash_equal(header, &claim->header))
        return;
    env_log(scanner->env, LEVEL_WARNING,
            "%s differs on the compact filters that blocks %u to %u were scanned with; scanning "
            "them again",
            worker->name.text, claim->first, claim->last);
    unchecked_add(
        &scanner->unchecked,
        &(struct unchecked_range){claim->first, claim->last, 2, true, {1, {claim->group}}});
    scanner_doubt_items_off(scanner);
}

bool audit_is_awaited(const struct worker *worker)
{
    return worker->audit.waiting &&
           !env_due(worker->scanner->env, worker->audit.asked_ms + AUDIT_PATIENCE_MS);
}
