/* Which headers to ask of whom. header_intake.c takes the answers. */
#include "header_parts.h"

enum {
    POLL_MS = 30000, /* doubles as the keep-alive ping */
    RETRY_MS = 2000,
    NUDGE_MS = 300,       /* a peer that has not announced the new tip by then is asked */
    SLOW_MS = 3000,       /* its work is given to another peer too */
    LATE_MS = 10000,      /* it is not waited for */
    FRUITLESS_MS = 30000, /* nor is one that sends and sends to no effect */
    BULK_PEERS = 2,
};

void header_sync_init(struct header_sync *sync, struct pool *pool, struct chain *chain)
{
    *sync = (struct header_sync){pool->env, pool, chain, .wanted_from = NO_HEIGHT};
}

void header_sync_clear(struct header_sync *sync)
{
    for (size_t i = 0; i < MAX_PEERS; i++)
        branch_close(&sync->sources[i].branch);
}

void header_sync_on_closed(struct header_sync *sync, const struct peer *peer)
{
    branch_close(&sync->sources[peer->index].branch);
    sync->sources[peer->index] = (struct header_source){0};
}

void header_sync_on_block_announced(struct header_sync *sync, const struct peer *peer)
{
    sync->sources[peer->index].poll_ms = 0;
}

/* A named peer is kept and asked again. One that was merely found is easily replaced. */
void header_sync_note_trouble(struct header_sync *sync, struct peer *peer, const char *trouble)
{
    struct header_source *source = &sync->sources[peer->index];
    error_set(&sync->env->trouble, "%s: %s", endpoint_show(&peer->endpoint).text, trouble);
    if (peer->origin == ORIGIN_BOOK && !peer->has_common)
        peer_close(peer, CLOSE_UNFIT, "%s", trouble);
    else if (source->trouble != trouble)
        env_log(sync->env, LEVEL_WARNING, "%s", sync->env->trouble.text);
    source->trouble = trouble;
    source->caught_up = source->bulk = false;
    source->request = REQUEST_NONE;
    source->poll_ms = sync->env->now.ms + RETRY_MS;
}

static void send_getheaders(struct header_sync *sync, struct peer *peer,
                            enum header_request request, const struct hash *locator, size_t count,
                            const struct hash *stop)
{
    struct header_source *source = &sync->sources[peer->index];
    struct buf payload = {0};
    buf_put_u32(&payload, PROTOCOL_VERSION);
    buf_put_compact(&payload, count);
    buf_put(&payload, locator, count * HASH_SIZE);
    buf_put(&payload, stop->b, HASH_SIZE);
    peer_send(peer, "getheaders", buf_span(&payload));
    buf_clear(&payload);
    source->request = request;
    source->barrier = peer_send_barrier(peer);
    source->asked_ms = sync->env->now.ms;
    source->connected = source->foreign = false;
}

static void ask_for_tip(struct header_sync *sync, struct peer *peer)
{
    struct header_source *source = &sync->sources[peer->index];
    struct chain *chain = sync->chain;
    /* From the tip's parent, a peer that has the tip must say so. */
    uint32_t top = chain_height(chain);
    top -= top > chain->base.height && !(peer->has_common && peer->common == top);
    uint32_t heights[MAX_LOCATOR];
    size_t height_count = chain_locator(chain, top, heights);
    struct hash locator[MAX_LOCATOR + 2];
    size_t count = 0;
    if (source->branch.open)
        locator[count++] = source->branch.end.block.hash;
    for (size_t i = 0; i < height_count; i++) {
        if (peer->has_common && i > 0 && heights[i] < peer->common && peer->common < heights[i - 1])
            locator[count++] = chain_hash(chain, peer->common);
        locator[count++] = chain_hash(chain, heights[i]);
    }
    send_getheaders(sync, peer, REQUEST_TIP, locator, count, &(struct hash){0});
    source->asked_height = top;
    source->asked_tip = sync->tip_serial;
    source->poll_ms = sync->env->now.ms + POLL_MS;
}

static void finish_tip_request(struct header_sync *sync, struct peer *peer)
{
    struct header_source *source = &sync->sources[peer->index];
    uint32_t claimed = peer->greeting.height;
    if (!source->connected && source->foreign && source->asked_tip != sync->tip_serial) {
        source->poll_ms = 0; /* its answer may build on a block that has left our chain since */
    } else if (!source->connected && source->foreign) {
        header_sync_note_trouble(sync, peer, "follows another chain");
    } else if (!source->connected && !peer->has_common &&
               (claimed > chain_height(sync->chain) || claimed < sync->chain->base.height)) {
        header_sync_note_trouble(sync, peer, "sends no headers: it may still be syncing");
    } else {
        /* Having nothing new, it stands on our chain, and where it says. */
        if (!peer->has_common)
            header_sync_share(sync, peer, MIN_OF(claimed, source->asked_height));
        source->caught_up = true;
        source->bulk = false;
        source->trouble = NULL;
    }
}

/* The barrier has passed without the answer that would have ended the request early. */
static void finish_request(struct header_sync *sync, struct peer *peer)
{
    struct header_source *source = &sync->sources[peer->index];
    enum header_request request = source->request;
    source->request = REQUEST_NONE;
    if (request == REQUEST_TIP)
        finish_tip_request(sync, peer);
    else if (request == REQUEST_STRETCH)
        source->lacks_stretches = source->stretch->next == source->asked_height;
    else if (sync->chain->started)
        source->lacks_root = true;
    else
        header_sync_note_trouble(
            sync, peer,
            sync->chain->custom || sync->chain->base.height == 0
                ? "does not have the block that the chain starts from: it follows "
                  "another chain, or is still syncing"
                : "does not have the last built-in checkpoint, so its chain is below "
                  "the minimum work");
}

static bool is_working_on(struct header_sync *sync, const struct header_source *source,
                          enum header_request request, int64_t patience)
{
    return source->request == request && !env_due(sync->env, source->asked_ms + patience);
}

static bool bulk_has_room(struct header_sync *sync)
{
    size_t fetching = 0;
    for (size_t i = 0; i < sync->pool->size; i++)
        fetching += sync->sources[i].bulk && !sync->sources[i].branch.open &&
                    is_working_on(sync, &sync->sources[i], REQUEST_TIP, SLOW_MS);
    return fetching < BULK_PEERS;
}

static struct stretch *free_stretch(struct header_sync *sync)
{
    for (size_t i = 0; i < sync->chain->stretch_count; i++) {
        struct stretch *stretch = &sync->chain->stretches[i];
        bool taken = stretch_is_done(stretch) || stretch->last.height <= sync->wanted_from;
        for (size_t p = 0; !taken && p < sync->pool->size; p++)
            taken = sync->sources[p].stretch == stretch &&
                    is_working_on(sync, &sync->sources[p], REQUEST_STRETCH, SLOW_MS);
        if (!taken)
            return stretch;
    }
    return NULL;
}

static void ask_for_stretch(struct header_sync *sync, struct peer *peer)
{
    struct header_source *source = &sync->sources[peer->index];
    struct stretch *stretch = source->lacks_stretches ? NULL : free_stretch(sync);
    if (!stretch)
        return;
    source->stretch = stretch;
    source->asked_height = stretch->next;
    if (stretch->next == stretch->first.height) {
        send_getheaders(sync, peer, REQUEST_STRETCH, NULL, 0, &stretch->first.hash);
        return;
    }
    const struct hash locator[] = {stretch_last_hash(sync->chain, stretch), stretch->first.hash};
    send_getheaders(sync, peer, REQUEST_STRETCH, locator, COUNT_OF(locator), &stretch->last.hash);
}

static void ask_next(struct header_sync *sync, struct peer *peer)
{
    struct header_source *source = &sync->sources[peer->index];
    struct chain *chain = sync->chain;
    bool due = env_due(sync->env, source->poll_ms);
    if (!chain->rooted) {
        if (due && !source->lacks_root) {
            source->root = chain_root_wanted(chain);
            send_getheaders(sync, peer, REQUEST_ROOT, NULL, 0, &source->root);
            return;
        }
    } else {
        bool missed_tip = source->caught_up && peer->common < chain_height(chain) &&
                          source->asked_tip != sync->tip_serial &&
                          env_due(sync->env, sync->tip_ms + NUDGE_MS);
        if ((due || missed_tip) && (!source->bulk || source->branch.open || bulk_has_room(sync))) {
            source->lacks_stretches &= source->setbacks > MAX_SETBACKS || !source->caught_up;
            ask_for_tip(sync, peer);
            return;
        }
        if (due)
            source->earned_ms = sync->env->now.ms;
    }
    ask_for_stretch(sync, peer);
}

static bool no_peer_has_ancestors(struct header_sync *sync)
{
    bool refused = false;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(sync->pool, PEER_READY, &cursor));) {
        const struct header_source *source = &sync->sources[peer->index];
        if (is_working_on(sync, source, REQUEST_ROOT, LATE_MS))
            return false;
        refused |= source->lacks_root;
    }
    return refused && !pool_is_settling(sync->pool);
}

void header_sync_step(struct header_sync *sync)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = pool_next(sync->pool, PEER_READY, &cursor));) {
        const struct header_source *source = &sync->sources[peer->index];
        if (source->request != REQUEST_NONE && source->barrier <= peer->barriers_passed)
            finish_request(sync, peer);
        if (source->request == REQUEST_NONE && pool_is_fit(sync->pool, peer))
            ask_next(sync, peer);
    }
    if (sync->chain->started && !sync->chain->rooted && no_peer_has_ancestors(sync)) {
        chain_give_up_ancestors(sync->chain);
        env_again(sync->env);
    }
}

bool header_sync_awaits(struct header_sync *sync, const struct peer *peer)
{
    const struct header_source *source = &sync->sources[peer->index];
    if (source->caught_up || source->trouble || !pool_is_fit(sync->pool, peer))
        return false;
    if (env_due(sync->env, MAX_OF(peer->ready_ms, source->earned_ms) + FRUITLESS_MS))
        return false;
    return source->request == REQUEST_NONE || !env_due(sync->env, source->asked_ms + LATE_MS);
}

bool header_sync_is_current(struct header_sync *sync)
{
    bool told = false;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(sync->pool, PEER_READY, &cursor));) {
        if (header_sync_awaits(sync, peer))
            return false;
        told |= sync->sources[peer->index].caught_up;
    }
    return told && chain_is_trusted(sync->chain) && !pool_is_settling(sync->pool);
}
