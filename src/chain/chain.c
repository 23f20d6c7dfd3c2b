#include "spv/chain/chain.h"

#include <stdlib.h>

/* No block is stamped this much later than one that follows it. */
enum { STAMP_DISORDER_SECONDS = 86400 };

static struct block_ref block_named(uint32_t height, const char *hash)
{
    struct block_ref block = {.height = height};
    hash_parse(hash, strlen(hash), &block.hash);
    return block;
}

static struct block_ref checkpoint_at(const struct network *network, size_t index)
{
    return block_named(network->checkpoints[index].height, network->checkpoints[index].hash);
}

static struct rules rules_at(struct chain *chain, uint32_t lowest, uint32_t height)
{
    uint32_t from = MAX_OF(lowest, rules_lookback(chain->network, height));
    struct rules rules;
    rules_start(&rules, chain->network, from, chain_header(chain, from));
    while (rules.height < height)
        rules_advance(&rules, chain_header(chain, rules.height + 1));
    return rules;
}

static void start_empty(struct chain *chain, const struct block_ref *checkpoint)
{
    const struct network *network = chain->network;
    size_t last = network->checkpoint_count - 1;
    chain->custom = checkpoint != NULL;
    chain->base = checkpoint ? *checkpoint : checkpoint_at(network, last);
    chain->lowest = chain->base.height;
    chain->tip.block = chain->base;
    if (!checkpoint)
        u256_parse(network->checkpoints[last].work, &chain->tip.work);
}

static bool load(struct chain *chain)
{
    struct buf saved = {0};
    chain->started = store_get_bytes(chain->headers.store, "chain", &saved);
    struct reader r = reader_of(buf_span(&saved));
    chain->custom = read_u8(&r);
    chain->rooted = read_u8(&r);
    chain->lowest = read_u32(&r);
    chain->base.height = read_u32(&r);
    chain->tip.block.height = read_u32(&r);
    uint8_t work[HASH_SIZE];
    read_into(&r, work, sizeof work);
    chain->tip.work = u256_load(work);
    buf_clear(&saved);
    if (chain->started) {
        chain->base.hash = header_hash(chain_header(chain, chain->base.height));
        chain->tip.block.hash = header_hash(chain_header(chain, chain_height(chain)));
        chain->tip.rules = rules_at(chain, chain->lowest, chain_height(chain));
    }
    return chain->started;
}

void chain_save(struct chain *chain)
{
    if (!chain->changed)
        return;
    chain->changed = false;
    header_cache_save(&chain->headers);
    if (!chain->started)
        return;
    struct buf saved = {0};
    buf_put_u8(&saved, chain->custom);
    buf_put_u8(&saved, chain->rooted);
    buf_put_u32(&saved, chain->lowest);
    buf_put_u32(&saved, chain->base.height);
    buf_put_u32(&saved, chain_height(chain));
    u256_save(&chain->tip.work, buf_extend(&saved, HASH_SIZE));
    store_put_bytes(chain->headers.store, "chain", buf_span(&saved));
    buf_clear(&saved);
}

static void use_built_in_checkpoints(struct chain *chain)
{
    const struct network *network = chain->network;
    u256_parse(network->minimum_work, &chain->minimum_work);
    if (network->pinned_height > chain->base.height)
        chain->pin = block_named(network->pinned_height, network->pinned_hash);
    chain->stretches = xcalloc(network->checkpoint_count, sizeof *chain->stretches);
    for (size_t i = 1; i < network->checkpoint_count; i++) {
        struct stretch stretch = {checkpoint_at(network, i - 1), checkpoint_at(network, i), 0};
        if (stretch.last.height > chain->base.height)
            break;
        stretch.next = store_load_stretch(chain->headers.store, stretch.first.height);
        chain->stretches[chain->stretch_count++] = stretch;
    }
}

static bool stored_chain_agrees(struct chain *chain, const struct block_ref *checkpoint)
{
    if (checkpoint && chain_holds(chain, checkpoint))
        return true;
    if (chain->custom) {
        struct block_ref genesis = checkpoint_at(chain->network, 0);
        return !checkpoint && chain->network->checkpoint_count == 1 && chain_holds(chain, &genesis);
    }
    for (size_t i = 0; checkpoint && i < chain->stretch_count; i++) {
        const struct block_ref *known = &chain->stretches[i].first;
        if (known->height == checkpoint->height && hash_equal(&known->hash, &checkpoint->hash))
            return true;
    }
    return !checkpoint;
}

bool chain_init(struct chain *chain, struct store *store, const struct network *network,
                const struct block_ref *checkpoint, struct error *error)
{
    *chain = (struct chain){.network = network, .headers.store = store};
    if (!load(chain))
        start_empty(chain, checkpoint);
    if (!chain->custom)
        use_built_in_checkpoints(chain);
    if (!chain->started || stored_chain_agrees(chain, checkpoint))
        return true;
    if (!chain->custom)
        return FAIL(error, "the database holds another chain, without the block that --checkpoint "
                           "names: leave the option out, or use another --datadir");
    return FAIL(error,
                "the database holds another chain, from --checkpoint %u:%s: give that option, or "
                "use another --datadir",
                chain->base.height, hash_show(&chain->base.hash).text);
}

void chain_clear(struct chain *chain)
{
    header_cache_clear(&chain->headers);
    free(chain->stretches);
}

bool chain_is_trusted(const struct chain *chain)
{
    return chain->rooted && u256_compare(&chain->tip.work, &chain->minimum_work) >= 0;
}

uint32_t chain_first_block(const struct chain *chain)
{
    return chain->custom ? MAX_OF(chain->base.height, 1) : 1;
}

uint32_t chain_known_until(const struct chain *chain, uint32_t height)
{
    if (!chain_is_trusted(chain) || (chain->custom && height < chain->lowest))
        return height;
    for (size_t i = 0; height < chain->base.height && i < chain->stretch_count; i++) {
        const struct stretch *stretch = &chain->stretches[i];
        if (height < stretch->last.height && !stretch_is_done(stretch))
            return MAX_OF(height, stretch->first.height);
    }
    return MAX_OF(height, chain_height(chain) + 1);
}

const struct header *chain_header(struct chain *chain, uint32_t height)
{
    return header_cache_get(&chain->headers, height);
}

struct hash chain_hash(struct chain *chain, uint32_t height)
{
    return height == chain_height(chain) ? chain->tip.block.hash
                                         : header_parent(chain_header(chain, height + 1));
}

bool chain_holds(struct chain *chain, const struct block_ref *block)
{
    uint32_t height = block->height;
    if (height > chain_height(chain) ||
        (height < chain->lowest && chain_known_until(chain, height) == height))
        return false;
    struct hash ours = chain_hash(chain, height);
    return hash_equal(&ours, &block->hash);
}

size_t chain_locator(const struct chain *chain, uint32_t top, uint32_t heights[MAX_LOCATOR])
{
    enum { DENSE = 10 };
    size_t count = 0;
    for (int64_t height = top, step = 1; height > chain->base.height; height -= step) {
        heights[count++] = (uint32_t)height;
        if (count > DENSE)
            step *= 2;
    }
    heights[count++] = chain->base.height;
    return count;
}

uint32_t chain_height_before(const struct chain *chain, int64_t time)
{
    uint32_t height = chain_first_block(chain);
    for (size_t i = 1; !chain->custom && i <= chain->stretch_count; i++)
        if (chain->network->checkpoints[i].time < time - STAMP_DISORDER_SECONDS)
            height = chain->network->checkpoints[i].height;
    return height;
}

uint32_t chain_find_time(struct chain *chain, uint32_t from, int64_t time)
{
    header_cache_save(&chain->headers);
    uint32_t chunk = store_chunk_reaching(chain->headers.store, from / CHUNK_HEADERS, time);
    if (chunk == NO_HEIGHT)
        return NO_HEIGHT;
    uint32_t end = chain_known_until(chain, from);
    for (uint32_t height = MAX_OF(from, chunk * CHUNK_HEADERS); height < end; height++)
        if (header_time(chain_header(chain, height)) >= time)
            return height;
    return NO_HEIGHT;
}

/* Searches from `from` to the first gap. Once a whole median span is stamped later than the
 * header, it cannot follow. */
static uint32_t search_header(struct chain *chain, uint32_t from, const struct header *header)
{
    uint32_t end = chain_known_until(chain, from);
    uint32_t height = from < end ? chain_find_time(chain, from, header_time(header)) : NO_HEIGHT;
    for (uint32_t later = 0; height < end && later < MEDIAN_SPAN; height++) {
        const struct header *stored = chain_header(chain, height);
        if (memcmp(stored, header, HEADER_SIZE) == 0)
            return height;
        later = header_time(stored) > header_time(header) ? later + 1 : 0;
    }
    return NO_HEIGHT;
}

uint32_t chain_find_header(struct chain *chain, const struct header *header)
{
    uint32_t from = chain_height_before(chain, header_time(header));
    uint32_t found = search_header(chain, from, header);
    for (size_t i = 0; found == NO_HEIGHT && i < chain->stretch_count; i++) {
        const struct stretch *gap = &chain->stretches[i];
        if (!stretch_is_done(gap) && gap->last.height > from)
            found = search_header(chain, gap->last.height, header);
    }
    return found;
}

struct hash chain_root_wanted(struct chain *chain)
{
    return chain->started ? header_parent(chain_header(chain, chain->lowest)) : chain->base.hash;
}

void chain_give_up_ancestors(struct chain *chain)
{
    chain->rooted = chain->changed = true;
    chain->tip.rules = rules_at(chain, chain->lowest, chain->base.height);
}

void chain_add_root(struct chain *chain, const struct header *header)
{
    chain->lowest -= chain->started;
    chain->started = chain->changed = true;
    header_cache_put(&chain->headers, chain->lowest, header);
    /* A built-in base starts a period, and a pinned block vouches for the headers after it. */
    if (!chain->custom || chain->lowest <= rules_lookback(chain->network, chain->base.height))
        chain_give_up_ancestors(chain);
}

static const struct u256 *work_for(struct chain_end *end, uint32_t bits)
{
    if (bits != end->step_bits) {
        end->step_bits = bits;
        end->step_work = work_of(bits);
    }
    return &end->step_work;
}

struct chain_end chain_end_at(struct chain *chain, uint32_t height)
{
    struct chain_end end = chain->tip;
    for (uint32_t undone = chain_height(chain); undone > height; undone--)
        u256_subtract(&end.work, work_for(&end, header_bits(chain_header(chain, undone))));
    end.block = (struct block_ref){height, chain_hash(chain, height)};
    end.rules = rules_at(chain, chain->lowest, height);
    return end;
}

static enum header_verdict judge(const struct rules *rules, const struct block_ref *known,
                                 const struct header *header, const struct hash *hash,
                                 int64_t unix_now)
{
    if (rules->height + 1 == known->height && !hash_equal(hash, &known->hash))
        return HEADER_OFF_CHECKPOINT;
    return rules_check(rules, header, hash, unix_now);
}

enum header_verdict chain_end_extend(const struct chain *chain, struct chain_end *end,
                                     const struct header *header, const struct hash *hash,
                                     int64_t unix_now)
{
    enum header_verdict verdict = judge(&end->rules, &chain->pin, header, hash, unix_now);
    if (verdict == HEADER_VALID) {
        rules_advance(&end->rules, header);
        u256_add(&end->work, work_for(end, header_bits(header)));
        end->block = (struct block_ref){end->block.height + 1, *hash};
    }
    return verdict;
}

enum header_verdict chain_extend(struct chain *chain, const struct header *header,
                                 const struct hash *hash, int64_t unix_now)
{
    enum header_verdict verdict = chain_end_extend(chain, &chain->tip, header, hash, unix_now);
    if (verdict == HEADER_VALID) {
        header_cache_put(&chain->headers, chain_height(chain), header);
        chain->changed = true;
    }
    return verdict;
}

void chain_switch(struct chain *chain, uint32_t fork, const struct header *headers,
                  const struct chain_end *end)
{
    header_cache_drop_after(&chain->headers, fork);
    for (uint32_t height = fork + 1; height <= end->block.height; height++)
        header_cache_put(&chain->headers, height, headers++);
    chain->tip = *end;
    chain->changed = true;
}

struct hash stretch_last_hash(struct chain *chain, const struct stretch *stretch)
{
    return header_hash(chain_header(chain, stretch->next - 1));
}

enum header_verdict stretch_add(struct chain *chain, struct stretch *stretch, uint32_t height,
                                const struct header *headers, const struct hash *hashes,
                                size_t count, int64_t unix_now)
{
    enum header_verdict verdict = HEADER_VALID;
    if (height == stretch->first.height) {
        header_cache_put(&chain->headers, height++, headers);
    } else {
        struct rules rules = rules_at(chain, stretch->first.height, height - 1);
        for (size_t i = 0; i < count && height <= stretch->last.height; i++) {
            verdict = judge(&rules, &stretch->last, &headers[i], &hashes[i], unix_now);
            if (verdict != HEADER_VALID)
                break;
            rules_advance(&rules, &headers[i]);
            header_cache_put(&chain->headers, height++, &headers[i]);
        }
    }
    stretch->next = verdict == HEADER_VALID ? height : stretch->first.height + 1;
    store_save_stretch(chain->headers.store, stretch->first.height, stretch->next);
    chain->changed = true;
    return verdict;
}
