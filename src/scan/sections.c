#include "sections.h"

#include <stdlib.h>

enum { SECTIONS_AHEAD = 2, SECTIONS_IN_FLIGHT = 8 };

static uint32_t section_of(uint32_t height)
{
    return (height - 1) / SECTION_BLOCKS;
}

static uint32_t end_of(uint32_t section)
{
    return (section + 1) * SECTION_BLOCKS;
}

/* The first built-in checkpoint from `height` on, if the chain reaches it. */
static const struct filter_checkpoint *anchor_for(const struct scanner *scanner, uint32_t height)
{
    const struct network *network = scanner->env->network;
    for (size_t i = 0; i < network->filter_checkpoint_count; i++)
        if (network->filter_checkpoints[i].height >= height)
            return network->filter_checkpoints[i].height <= chain_height(scanner->chain)
                       ? &network->filter_checkpoints[i]
                       : NULL;
    return NULL;
}

static void drop_below(struct section_run *run, uint32_t section)
{
    size_t gone = MIN_OF(section - MIN_OF(section, run->first), run->list.count);
    for (size_t i = 0; i < gone; i++)
        filter_drop(&run->list.at[i].asked);
    run->list.count -= gone;
    run->first += (uint32_t)gone;
    if (gone > 0)
        memmove(run->list.at, run->list.at + gone, run->list.count * sizeof *run->list.at);
}

const struct section *sections_want(struct sections *sections, const struct pass *pass,
                                    uint32_t height)
{
    static const struct section compared = {.verdict = VERDICT_COMPARE};
    struct section_run *run = &sections->runs[pass->role];
    const struct scanner *scanner = pass->scanner;
    if (run->list.count == 0)
        run->first = section_of(height);
    uint32_t next = run->first + (uint32_t)run->list.count;
    /* Between checkpoints, they are fetched and checked from the far end. */
    while (next <=
           section_of(MIN_OF(height + SECTIONS_AHEAD * SECTION_BLOCKS, pass->task.limit - 1))) {
        const struct filter_checkpoint *anchor = anchor_for(scanner, end_of(next));
        if (!anchor && (scanner->config.quorum == 1 || end_of(next) >= pass->task.limit ||
                        pass->task.head + SECTION_BLOCKS / 2 > end_of(next)))
            ARRAY_PUSH(&run->list, compared);
        else
            do
                ARRAY_PUSH(&run->list, (struct section){.verdict = VERDICT_OPEN, .anchor = anchor});
            while (anchor && end_of(run->first + (uint32_t)run->list.count) <= anchor->height);
        next = run->first + (uint32_t)run->list.count;
        env_again(scanner->env);
    }
    return section_of(height) < run->first ? &compared
                                           : &run->list.at[section_of(height) - run->first];
}

static bool can_tell(const struct pass *pass, const struct supplier *supplier, uint32_t height)
{
    return pass_can_use(pass, supplier) && supplier->peer->has_common &&
           supplier->peer->common >= height;
}

static double load_of(const struct supplier *supplier)
{
    return (double)supplier->pace.health * PASS_SLOTS +
           (double)supplier->pace.used / supplier->pace.window;
}

/* Asks the idlest peer for the section's headers, unless they are coming from one as good. False if
 * no peer has them. */
static bool fetch(const struct pass *pass, struct section *section, uint32_t end, size_t *in_flight)
{
    struct scanner *scanner = pass->scanner;
    const struct request *request = (const struct request *)section->asked;
    if (request && request->state == STATE_ANSWERED)
        return true;
    struct supplier *idlest = NULL;
    size_t cursor = 0;
    for (struct supplier *supplier; (supplier = supplier_next(scanner, &cursor));)
        if (can_tell(pass, supplier, end) && (!idlest || load_of(supplier) < load_of(idlest)))
            idlest = supplier;
    bool coming = request && request->state == STATE_ASKED &&
                  (!idlest || request->supplier->pace.health <= idlest->pace.health);
    if (++*in_flight <= SECTIONS_IN_FLIGHT && !coming && idlest &&
        end < chain_known_until(scanner->chain, end) &&
        env_due(scanner->env, idlest->pace.pause_until)) {
        filter_drop(&section->asked);
        section->asked = filter_ask_headers(idlest, end, SECTION_BLOCKS);
    }
    return coming || idlest;
}

/* `header` is NULL until the section's own have come. One dissent outweighs any quorum. */
static enum verdict put_to_quorum(struct sections *sections, const struct pass *pass,
                                  uint32_t number, const struct hash *header)
{
    struct groups agreeing = {0};
    bool expects_more = !header;
    bool may_get_more = pool_is_settling(pass->scanner->pool);
    size_t cursor = 0;
    for (struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));) {
        struct filter_request **told = &sections->checkpoints[supplier->peer->index];
        if (can_tell(pass, supplier, end_of(number)) &&
            (!*told || (*told)->request.height < end_of(number))) {
            filter_drop(told);
            *told = filter_ask_headers(supplier, supplier->peer->common, 0);
        }
        expects_more |= *told && request_is_expected(&(*told)->request);
        may_get_more |= header_sync_awaits(pass->scanner->headers, supplier->peer);
        if (!header || !*told || number >= (*told)->headers.count)
            continue;
        if (!hash_equal(&(*told)->headers.at[number], header))
            return VERDICT_COMPARE;
        groups_add(&agreeing, supplier->group);
    }
    bool agreed = agreeing.count >= pass->scanner->config.quorum;
    if (expects_more || (may_get_more && !agreed))
        return VERDICT_OPEN;
    return agreed ? VERDICT_AGREED : VERDICT_COMPARE;
}

/* `section` is followed by the next, unless it ends at the anchor. */
static enum verdict hold_to_anchor(struct section *section, uint32_t end,
                                   const struct filter_checkpoint *anchor)
{
    struct hash wanted;
    if (anchor->height == end)
        hash_parse(anchor->header, strlen(anchor->header), &wanted);
    else if (section[1].verdict == VERDICT_ANCHORED)
        wanted = section[1].asked->headers.at[0];
    else
        return VERDICT_OPEN;
    if (hash_equal(&section->asked->header, &wanted))
        return VERDICT_ANCHORED;
    supplier_convict(section->asked->request.supplier, "gave false filter headers up to block %u",
                     end);
    filter_drop(&section->asked);
    return VERDICT_OPEN;
}

void sections_step(struct sections *sections, const struct pass *pass)
{
    struct section_run *run = &sections->runs[pass->role];
    drop_below(run, run->pass_serial == pass->serial ? section_of(pass->task.head) : UINT32_MAX);
    run->pass_serial = pass->serial;
    size_t in_flight = 0;
    for (size_t i = run->list.count; i-- > 0;) {
        struct section *section = &run->list.at[i];
        uint32_t number = run->first + (uint32_t)i;
        if (section->verdict != VERDICT_OPEN)
            continue;
        bool obtainable = fetch(pass, section, end_of(number), &in_flight);
        const struct hash *header =
            section->asked && section->asked->headers.count ? &section->asked->header : NULL;
        if (section->anchor && header)
            section->verdict = hold_to_anchor(section, end_of(number), section->anchor);
        else if (!section->anchor)
            section->verdict =
                obtainable ? put_to_quorum(sections, pass, number, header) : VERDICT_COMPARE;
    }
}

void sections_dispute(struct sections *sections, uint32_t height)
{
    for (struct section_run *run = sections->runs; run < sections->runs + ROLE_COUNT; run++)
        if (section_of(height) - run->first < run->list.count)
            run->list.at[section_of(height) - run->first].verdict = VERDICT_COMPARE;
}

void sections_clear(struct sections *sections)
{
    for (size_t i = 0; i < MAX_PEERS; i++)
        filter_drop(&sections->checkpoints[i]);
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        drop_below(&sections->runs[i], UINT32_MAX);
        free(sections->runs[i].list.at);
    }
    *sections = (struct sections){0};
}
