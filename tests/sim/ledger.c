#include "sim/ledger.h"

#include "sim/event.h"
#include "spv/store/events.h"

#include <inttypes.h>
#include <stdlib.h>

#define TO(state) (1U << STATE_##state)

static const unsigned NEXT_STATES[STATE_COUNT] = {
    [STATE_NONE] = TO(SEEN) | TO(CONFIRMED),
    [STATE_SEEN] = TO(CONFIRMED) | TO(REPLACED) | TO(EXPIRED),
    [STATE_CONFIRMED] = TO(SETTLED) | TO(REORGED),
    [STATE_SETTLED] = TO(REORGED),
    [STATE_REORGED] = TO(SEEN) | TO(CONFIRMED) | TO(REPLACED) | TO(EXPIRED),
    [STATE_REPLACED] = TO(SEEN) | TO(CONFIRMED) | TO(REPLACED) | TO(EXPIRED),
    [STATE_EXPIRED] = TO(SEEN) | TO(CONFIRMED),
};

const char *state_name(enum state state)
{
    static const char *const NAMES[STATE_COUNT] = {"unreported", "seen",     "confirmed", "settled",
                                                   "reorged",    "replaced", "expired"};
    return NAMES[state];
}

void ledger_clear(struct ledger *ledger)
{
    free(ledger->entries.at);
    free(ledger->digests.at);
}

struct entry *ledger_find(const struct ledger *ledger, const struct match *match)
{
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const struct match *known = &ledger->entries.at[i].match;
        if (known->payment == match->payment && known->watch == match->watch &&
            known->kind == match->kind && known->place == match->place)
            return &ledger->entries.at[i];
    }
    return NULL;
}

static bool may_follow(const struct entry *entry, const struct event *event)
{
    if (!(NEXT_STATES[entry->state] & 1U << event->state))
        return false;
    if (state_is_mined(entry->state))
        return entry->block == event->block;
    return entry->state != STATE_REPLACED || event->state != STATE_REPLACED ||
           entry->by != event->by || entry->by_is_mined != event->by_is_mined;
}

static bool is_wanted(const struct event *event, const struct match *match)
{
    const struct watch *watch = match->watch;
    bool too_early = event->block && match->kind != MATCH_SPEND && watch->since_time == INT64_MAX &&
                     event->block->height < watch->since_height;
    return watch_is_on(watch) && !too_early;
}

static void apply(struct ledger *ledger, const struct event *event, const struct match *match)
{
    struct run *run = ledger->run;
    TRACE(run, "    %s", match_show(match).text);
    struct entry *entry = ledger_find(ledger, match);
    if (!entry) {
        if (!is_wanted(event, match))
            run_fail(run, "%s, which nobody asked for", match_show(match).text);
        ARRAY_PUSH(&ledger->entries, (struct entry){.match = *match});
        entry = &ledger->entries.at[ledger->entries.count - 1];
    }
    if (!EXPECT(run, may_follow(entry, event), "%s went from %s to %s", match_show(match).text,
                state_name(entry->state), state_name(event->state)))
        return;
    entry->state = event->state;
    entry->was_contested = event->state == STATE_SEEN &&
                           tree_has_mined(&ledger->setting->world.tree, match->payment, true);
    entry->by = event->by;
    entry->by_is_mined = event->by_is_mined;
    if (event->block)
        entry->block = event->block;
}

static void replay_payment(struct ledger *ledger, const json_t *json, enum state state)
{
    struct event event = {.state = state};
    const json_t *matches = json_object_get(json, "matches");
    ledger->counts[state]++;
    if (!event_read(ledger, json, &event) ||
        !EXPECT(ledger->run, json_array_size(matches) > 0, "an event with no match"))
        return;
    for (size_t i = 0; i < json_array_size(matches); i++) {
        struct match match;
        if (event_read_match(ledger, json_array_get(matches, i), &event, &match))
            apply(ledger, &event, &match);
    }
}

static void replay_accusation(struct ledger *ledger, const char *message)
{
    const struct setting *setting = ledger->setting;
    bool justly = false;
    for (size_t i = 0; i < setting->node_count; i++) {
        const struct node *node = &setting->nodes[i];
        if (strstr(message, node->endpoint.host))
            justly = node->conduct == OMITS || node->conduct == FORGES;
    }
    ledger->accusations++;
    if (!justly)
        run_fail(ledger->run, "a node that omits nothing was accused: %s", message);
}

static void replay(struct ledger *ledger, const json_t *json)
{
    const char *name = text_in(json, "event");
    TRACE(ledger->run, "EVENT %" PRId64 " %s %.8s %" PRId64 " %.8s%.8s%s%s", number_in(json, "id"),
          name, text_in(json, "txid"), number_in(json, "height"), text_in(json, "block"),
          text_in(json, "by"), json_is_true(json_object_get(json, "mined")) ? " mined" : "",
          text_in(json, "message"));
    for (enum state state = STATE_SEEN; state < STATE_COUNT; state++)
        if (strcmp(name, state_name(state)) == 0) {
            replay_payment(ledger, json, state);
            return;
        }
    if (strcmp(name, "synced") == 0)
        ledger->synced = event_read_block(ledger, json) != NULL;
    else if (strcmp(name, "warning") != 0)
        run_fail(ledger->run, "an event of the unknown kind '%s'", name);
    else if (strcmp(text_in(json, "code"), "peer_omitted") == 0)
        replay_accusation(ledger, text_in(json, "message"));
}

void ledger_read(struct ledger *ledger, struct store *store)
{
    struct run *run = ledger->run;
    for (int64_t id = (int64_t)ledger->digests.count + 1;
         id <= store_last_event(store) && !run->failed; id++) {
        char *text = store_event(store, id);
        json_t *json = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
        if (EXPECT(run, json && number_in(json, "id") == id, "event %" PRId64 " is missing", id)) {
            ARRAY_PUSH(&ledger->digests, sha256(span_of_text(text)));
            replay(ledger, json);
        }
        json_decref(json);
        free(text);
    }
}

void ledger_reread(struct ledger *ledger, struct store *store)
{
    for (size_t i = 0; i < ledger->digests.count; i++) {
        char *text = store_event(store, (int64_t)i + 1);
        struct hash digest = sha256(span_of_text(text ? text : ""));
        if (!hash_equal(&digest, &ledger->digests.at[i]))
            run_fail(ledger->run, "event %zu changed after it was committed", i + 1);
        free(text);
    }
}
