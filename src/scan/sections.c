#include "sections.h"

#include <stdlib.h>

enum { SECTIONS_AHEAD = 2 };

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
    static const struct section compared = {VERDICT_COMPARE, NULL};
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
                ARRAY_PUSH(&run->list, (struct section){VERDICT_OPEN, NULL});
            while (anchor && end_of(run->first + (uint32_t)run->list.count) <= anchor->height);
        next = run->first + (uint32_t)run->list.count;
        env_again(scanner->env);
    }
    return section_of(height) < run->first ? &compared
                                           : &run->list.at[section_of(height) - run->first];
}

static bool can_tell(const struct pass *pass, const struct supplier *supplier, uint32_t height)
{
    return supplier->pace.health == HEALTH_GOOD && pass_can_use(pass, supplier) &&
           supplier->peer->has_common && supplier->peer->common >= height;
}

/* Makes sure that a peer is being asked for the section's headers. False if none can be. */
static bool fetch(const struct pass *pass, struct section *section, uint32_t end)
{
    const struct request *request = (const struct request *)section->asked;
    if (request && (request->state == STATE_ANSWERED || request_is_expected(request)))
        return true;
    filter_drop(&section->asked);
    bool waits = pool_is_settling(pass->scanner->pool);
    struct supplier *idlest = NULL;
    size_t cursor = 0;
    for (struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));) {
        bool able = can_tell(pass, supplier, end);
        waits |= able || header_sync_awaits(pass->scanner->headers, supplier->peer);
        if (able && env_due(pass->scanner->env, supplier->pace.pause_until) &&
            (!idlest || (double)supplier->pace.used / supplier->pace.window <
                            (double)idlest->pace.used / idlest->pace.window))
            idlest = supplier;
    }
    if (idlest && idlest->pace.used <= idlest->pace.window &&
        end < chain_known_until(pass->scanner->chain, end + 1 - SECTION_BLOCKS))
        section->asked = filter_ask_headers(idlest, end, SECTION_BLOCKS);
    return waits;
}

static enum verdict put_to_quorum(struct sections *sections, const struct pass *pass,
                                  uint32_t number, const struct hash *header)
{
    struct groups agreeing = {0};
    bool waits = !header || pool_is_settling(pass->scanner->pool);
    size_t cursor = 0;
    for (struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));) {
        struct filter_request **told = &sections->checkpoints[supplier->peer->index];
        if (can_tell(pass, supplier, end_of(number)) &&
            (!*told || (*told)->request.height < end_of(number))) {
            filter_drop(told);
            *told = filter_ask_headers(supplier, supplier->peer->common, 0);
        }
        waits |= (*told && request_is_expected(&(*told)->request)) ||
                 header_sync_awaits(pass->scanner->headers, supplier->peer);
        if (header && *told && number < (*told)->headers.count &&
            hash_equal(&(*told)->headers.at[number], header))
            groups_add(&agreeing, supplier->group);
    }
    return agreeing.count >= pass->scanner->config.quorum ? VERDICT_AGREED
           : waits                                        ? VERDICT_OPEN
                                                          : VERDICT_COMPARE;
}

/* `above` is the next section, or NULL. */
static enum verdict judge(struct sections *sections, const struct pass *pass, uint32_t number,
                          struct section *section, const struct section *above)
{
    if (!fetch(pass, section, end_of(number)))
        return VERDICT_COMPARE;
    struct filter_request *asked = section->asked;
    const struct hash *header = asked && asked->headers.count ? &asked->header : NULL;
    const struct filter_checkpoint *anchor = anchor_for(pass->scanner, end_of(number));
    struct hash wanted;
    if (anchor && anchor->height == end_of(number))
        hash_parse(anchor->header, strlen(anchor->header), &wanted);
    else if (anchor && above && above->verdict == VERDICT_ANCHORED)
        wanted = above->asked->headers.at[0];
    else if (anchor && above && above->verdict == VERDICT_OPEN)
        return VERDICT_OPEN;
    else
        return put_to_quorum(sections, pass, number, header);
    if (!header)
        return VERDICT_OPEN;
    if (hash_equal(header, &wanted))
        return VERDICT_ANCHORED;
    supplier_convict(asked->request.supplier, "gave false filter headers up to block %u",
                     end_of(number));
    filter_drop(&section->asked);
    env_again(pass->scanner->env);
    return VERDICT_OPEN;
}

void sections_step(struct sections *sections, const struct pass *pass)
{
    struct section_run *run = &sections->runs[pass->role];
    drop_below(run, run->pass_serial == pass->serial ? section_of(pass->task.head) : UINT32_MAX);
    run->pass_serial = pass->serial;
    for (size_t i = run->list.count; i-- > 0;)
        if (run->list.at[i].verdict == VERDICT_OPEN)
            run->list.at[i].verdict =
                judge(sections, pass, run->first + (uint32_t)i, &run->list.at[i],
                      i + 1 < run->list.count ? &run->list.at[i + 1] : NULL);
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
