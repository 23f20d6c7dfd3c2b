#include "sim/event.h"

#include "sim/encode.h"
#include "spv/base/hex.h"

#include <stdlib.h>

static struct hash hash_in(const json_t *object, const char *key)
{
    struct hash hash = {0};
    const char *text = text_in(object, key);
    hash_parse(text, strlen(text), &hash);
    return hash;
}

static bool has_hex(const json_t *object, const char *key, struct span bytes)
{
    char *hex = hex_string(bytes);
    bool equal = strcmp(text_in(object, key), hex) == 0;
    free(hex);
    return equal;
}

/* Whether it is in a valid chain that holds the trusted block, has the minimum work and reaches
 * `height`. */
static bool is_buried(const struct setting *setting, const struct mined *block, uint32_t height)
{
    const struct world *world = &setting->world;
    if (chain_has(&world->chain, block) && height < world->chain.count)
        return true;
    for (size_t i = 0; i < world->tree.blocks.count; i++) {
        const struct mined *tip = world->tree.blocks.at[i];
        if (tip->flaw == FLAW_NONE && tip->height >= height && tip->work >= setting->minimum_work &&
            ancestor_at(tip, block->height) == block &&
            ancestor_at(tip, setting->trusted->height) == setting->trusted)
            return true;
    }
    return false;
}

const struct mined *event_read_block(const struct record *record, const json_t *json)
{
    const struct setting *setting = record->setting;
    struct hash hash = hash_in(json, "block");
    const struct mined *block = tree_block(&setting->world.tree, &hash);
    bool good = EXPECT(record->run, block && block->height == number_in(json, "height"),
                       "an event names a block that does not exist at that height") &&
                EXPECT(record->run,
                       block->height >= setting->trusted->height &&
                           is_buried(setting, block, block->height),
                       "an event comes from an invalid or weak chain, at %u", block->height);
    return good ? block : NULL;
}

/* No header commits to the number of transactions. A forger can raise it by repeating the last
 * one, and the proof of any other still leads to the true root. No client can tell from that answer
 * alone, so an event may carry it; proofs_agree() wants it mended after a second answer. */
static bool was_miscounted(const struct setting *setting, const struct mined *block)
{
    const struct answer *answer = answers_for(&setting->answers, block);
    while (answer && !(answer->kind == ANSWER_FILTERED && answer->is_false))
        answer = answer->next;
    return answer;
}

bool event_has_proof(const json_t *json, const struct event *event, bool last_repeated)
{
    const payment_list *payments = &event->block->payments;
    struct mined told = {.header = event->block->header};
    for (size_t i = 0; i < payments->count + last_repeated; i++)
        ARRAY_PUSH(&told.payments, payments->at[MIN_OF(i, payments->count - 1)]);
    bool *marked = xcalloc(told.payments.count, sizeof *marked);
    marked[payment_position(payments, event->payment)] = true;
    struct buf proof = {0};
    encode_merkleblock(&proof, &told, marked);
    free(told.payments.at);
    bool equal = has_hex(json, "proof", buf_span(&proof));
    buf_clear(&proof);
    free(marked);
    return equal;
}

static bool read_mined(const struct record *record, const json_t *json, struct event *event)
{
    struct run *run = record->run;
    const struct mined *block = event->block = event_read_block(record, json);
    if (!block || !EXPECT(run, list_has(&block->payments, event->payment),
                          "block %u does not hold the transaction", block->height))
        return false;
    if (event->state == STATE_SETTLED) {
        uint32_t needed = block->height + record->setting->config.confirmations - 1;
        return EXPECT(run, is_buried(record->setting, block, needed), "settled too early");
    }
    return event->state != STATE_CONFIRMED ||
           (EXPECT(run,
                   event_has_proof(json, event, false) || (was_miscounted(record->setting, block) &&
                                                           event_has_proof(json, event, true)),
                   "a wrong proof") &&
            EXPECT(run,
                   number_in(json, "block_time") == header_time(&block->header) &&
                       json_is_true(json_object_get(json, "coinbase")) == event->payment->coinbase,
                   "a wrong block_time or coinbase"));
}

static bool read_replaced(const struct record *record, const json_t *json, struct event *event)
{
    const struct tree *tree = &record->setting->world.tree;
    struct hash by = hash_in(json, "by");
    event->by = tree_payment(tree, &by);
    event->by_is_mined = json_is_true(json_object_get(json, "mined"));
    return EXPECT(record->run, event->by && payment_undoes(event->by, event->payment),
                  "replaced by a transaction that does not conflict with it") &&
           EXPECT(record->run, !event->by_is_mined || tree_has_mined(tree, event->by, false),
                  "the replacement was never mined");
}

bool event_read(const struct record *record, const json_t *json, struct event *event)
{
    struct run *run = record->run;
    struct hash txid = hash_in(json, "txid");
    const struct payment *payment = tree_payment(&record->setting->world.tree, &txid);
    event->payment = payment;
    if (!EXPECT(run, payment, "an event names a transaction that nobody sent"))
        return false;
    if ((event->state == STATE_SEEN || event->state == STATE_CONFIRMED) &&
        !EXPECT(run,
                has_hex(json, "raw", buf_span(&payment->raw)) ||
                    has_hex(json, "raw", buf_span(&payment->stripped)),
                "a wrong raw transaction"))
        return false;
    if (state_is_mined(event->state) || event->state == STATE_REORGED)
        return read_mined(record, json, event);
    return event->state != STATE_REPLACED || read_replaced(record, json, event);
}

static bool describes_coin(const json_t *json, const struct match *match)
{
    const struct payment *payment = match->payment;
    const struct output *coin = match_coin(match);
    if (match->kind != MATCH_RECEIVE && match->kind != MATCH_SPEND)
        return true;
    struct outpoint outpoint = match->kind == MATCH_SPEND
                                   ? payment->inputs[match->place].outpoint
                                   : outpoint_of(&payment->txid, match->place);
    if (strcmp(text_in(json, "outpoint"), outpoint_show(&outpoint).text) != 0 ||
        (coin && number_in(json, "sats") != coin->sats))
        return false;
    if (!coin || match->kind == MATCH_SPEND)
        return true;
    int64_t index = match->watch->kind == ITEM_DESCRIPTOR ? (int64_t)coin->owner.index : -1;
    const char *branch = index < 0 ? "" : coin->owner.branch ? "wpkh/1" : "wpkh/0";
    return has_hex(json, "script", output_script(coin)) && number_in(json, "index") == index &&
           strcmp(text_in(json, "branch"), branch) == 0;
}

bool event_read_match(const struct record *record, const json_t *json, const struct event *event,
                      struct match *match)
{
    *match = (struct match){.watch = watches_find(record->watches, text_in(json, "watch")),
                            .payment = event->payment};
    while (match->kind < MATCH_KINDS &&
           strcmp(match_kind_name(match->kind), text_in(json, "kind")) != 0)
        match->kind++;
    if (match->kind != MATCH_TXID) {
        bool is_input = match->kind == MATCH_SPEND || match->kind == MATCH_SIG;
        match->place = (uint32_t)number_in(json, is_input ? "vin" : "vout");
    }
    return EXPECT(record->run, match->watch && match_is_real(match), "an invented match") &&
           EXPECT(record->run, describes_coin(json, match), "wrong fields in %s",
                  match_show(match).text);
}
