/* Adding headers: the base and its ancestors, the tip, a winning fork, and the stretches. */
#include "lookup.h"

struct hash chain_root_wanted(struct chain *chain)
{
    return chain->started ? header_parent(chain_header(chain, chain->lowest)) : chain->base.hash;
}

uint32_t chain_ancestors_missing(const struct chain *chain, struct block_ref *checkpoint)
{
    const struct network *network = chain->network;
    size_t index = network->checkpoint_count - 1;
    while (index > 0 && network->checkpoints[index].height >= chain->lowest)
        index--;
    *checkpoint = checkpoint_at(network, index);
    return chain->started ? chain->lowest - rules_lookback(network, chain->base.height) : 0;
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
