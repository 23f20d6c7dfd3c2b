#include "scan.h"

#include "spv/bitcoin/gcs.h"

#include <math.h>

/* The whole blocks that `auto` may download without being asked to. */
static const double unasked_bytes = 1e10;

enum {
    ELEMENTS_PER_TX = 4,

    CATCH_UP_MS = 10000, /* a peer that is just behind has this long before the source changes */
};

static const char *const names[] = {[SOURCE_AUTO] = "auto",
                                    [SOURCE_BLOOM] = "bloom",
                                    [SOURCE_FILTERS] = "filters",
                                    [SOURCE_BLOCKS] = "blocks"};

const char *source_name(enum source source)
{
    return names[source];
}

bool source_parse(const char *name, enum source *source)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) {
            *source = (enum source)i;
            return true;
        }
    return false;
}

uint64_t source_services(enum source source)
{
    static const uint64_t services[] = {[SOURCE_BLOOM] = SERVICE_BLOOM,
                                        [SOURCE_FILTERS] = SERVICE_FILTERS | SERVICE_WITNESS,
                                        [SOURCE_BLOCKS] = SERVICE_WITNESS};
    return services[source];
}

/* The source that a bloom filter gives way to: SOURCE_AUTO for none, SOURCE_BLOCKS for both. */
static enum source bloom_yields_to(struct scanner *scanner, unsigned blind_spots)
{
    const struct watchlist *list = scanner->list;
    bool has_addresses = list->on_of_kind[ITEM_SCRIPT] || list->on_of_kind[ITEM_DESCRIPTOR];
    /* The filter holds every item, so a txid must not be the reason that addresses are shown. */
    if (!question_fits(&scanner->question) ||
        (scanner->config.proxied && has_addresses && blind_spots & BLIND_FILTERS))
        return SOURCE_BLOCKS;
    /* A loaded filter would also narrow the mempool for an item that it cannot see. */
    bool deafens = scanner->mempool && all_blind_spots(scanner) & (BLIND_BLOOM | HALF_BLIND_BLOOM);
    return scanner->config.proxied || deafens ? SOURCE_FILTERS : SOURCE_AUTO;
}

/* The sources that cannot miss the items, best first. */
static struct choices choices_for(struct scanner *scanner, unsigned blind_spots)
{
    static const enum source others[] = {SOURCE_AUTO, SOURCE_FILTERS, SOURCE_BLOCKS};
    if (scanner->config.source != SOURCE_AUTO)
        return (struct choices){{scanner->config.source}, 1};
    enum source before_bloom = bloom_yields_to(scanner, blind_spots);
    struct choices choices = {0};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i] == SOURCE_BLOCKS ||
            (others[i] == SOURCE_FILTERS && !(blind_spots & BLIND_FILTERS)))
            choices.at[choices.count++] = others[i];
        if (others[i] == before_bloom && !(blind_spots & (BLIND_BLOOM | HALF_BLIND_BLOOM)))
            choices.at[choices.count++] = SOURCE_BLOOM;
    }
    return choices;
}

enum source ideal_source(struct scanner *scanner, unsigned blind_spots)
{
    return choices_for(scanner, blind_spots).at[0];
}

static bool can_serve(struct scanner *scanner, const struct worker *worker, uint32_t height)
{
    const struct peer *peer = worker->peer;
    if (worker_has_or_gets(worker, height, CATCH_UP_MS))
        return true;
    if (peer->has_common && peer->common >= height)
        error_set(&scanner->env->trouble, "%s: is pruned, and no longer has block %u",
                  worker->name.text, height);
    return false;
}

static bool is_offered(struct scanner *scanner, enum source source, uint32_t height,
                       bool prompt_only)
{

    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));) {
        /* As a last resort, even a peer that is behind can tell of the mempool. */
        uint32_t wanted =
            MIN_OF(height, prompt_only ? chain_height(scanner->chain) : worker->peer->common);
        if (peer_offers(worker->peer, source_services(source)) &&
            !(prompt_only && worker_is_written_off(worker)) && can_serve(scanner, worker, wanted))
            return true;
    }
    return false;
}

/* The share of the blocks' bytes that the source would end up downloading. */
static double share_downloaded(struct scanner *scanner, enum source source)
{
    const struct watchlist *list = scanner->list;
    if (source == SOURCE_FILTERS) {
        double scripts = (double)(list->targets.count - (list->items.count - list->on));
        return 1 - exp(-scripts / GCS_M);
    }
    if (source == SOURCE_BLOOM && question_fits(&scanner->question))
        return 0;
    return source == SOURCE_BLOOM
               ? fmin(1, ELEMENTS_PER_TX * question_expected_rate(&scanner->question))
               : 1;
}

static double bytes_between(struct scanner *scanner, enum source source, uint32_t first,
                            uint32_t last)
{
    if (scanner->config.source != SOURCE_AUTO || first > last)
        return 0;
    return share_downloaded(scanner, source) *
           (double)network_block_bytes(scanner->env->network, first, last);
}

static double bytes_downloaded(struct scanner *scanner, enum source source, uint32_t height)
{
    uint32_t tip = chain_height(scanner->chain);
    size_t cursor = 0;
    for (const struct worker *worker;
         !scanner->headers_known && (worker = worker_next(scanner, &cursor));)
        tip = MAX_OF(tip, worker->peer->greeting.height);
    return bytes_between(scanner, source, height, tip);
}

struct choices checking_sources(struct scanner *scanner, uint32_t first, uint32_t last)
{
    struct choices all = choices_for(scanner, all_blind_spots(scanner));
    struct choices usable = {0};
    for (size_t i = 0; i < all.count; i++) {
        /* A check is no reason to show the items to peers. */
        bool tells = all.at[i] == SOURCE_BLOOM && i > 0 && scanner->live_source != SOURCE_BLOOM;
        if (!tells && bytes_between(scanner, all.at[i], first, last) <= unasked_bytes)
            usable.at[usable.count++] = all.at[i];
    }
    return usable;
}

static void refuse(struct scanner *scanner, enum source source, enum source ideal, uint32_t height)
{
    if (!scanner->headers_known)
        return;
    error_set(&scanner->refusal,
              "scanning from block %u would download about %.0f GB of whole blocks%s: give a later "
              "--since, or allow it with --source %s",
              height, ceil(bytes_downloaded(scanner, source, height) / 1e9),
              source == ideal ? "" : ", since no peer offers a cheaper source",
              source_name(source));
    scanner->env->trouble = scanner->refusal;
    if (height > scanner_refused_from(scanner))
        store_put_number(scanner->env->store, "refused_from", height);
    scanner->refusal_is_final = source == ideal || !scanner->pool->book;
}

static enum source best_offered(struct scanner *scanner, const struct choices *choices,
                                uint32_t height, bool prompt_only, enum source *too_large)
{
    for (size_t i = 0; i < choices->count; i++) {
        enum source source = choices->at[i];
        bool offered = is_offered(scanner, source, height, prompt_only);
        if (offered && bytes_downloaded(scanner, source, height) <= unasked_bytes)
            return source;
        if (offered && !*too_large)
            *too_large = source;
        if (!offered && pool_is_settling(scanner->pool))
            break;
    }
    return SOURCE_AUTO;
}

enum source choose_source(struct scanner *scanner, unsigned blind_spots, uint32_t height)
{
    struct choices choices = choices_for(scanner, blind_spots);
    enum source too_large = SOURCE_AUTO;
    enum source chosen = best_offered(scanner, &choices, height, true, &too_large);
    if (!chosen)
        chosen = best_offered(scanner, &choices, height, false, &too_large);
    if (!chosen && too_large)
        refuse(scanner, too_large, choices.at[0], height);
    return chosen;
}
