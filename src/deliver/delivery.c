#include "spv/deliver/delivery.h"

#include "spv/base/show.h"
#include "spv/deliver/notify.h"
#include "spv/store/events.h"

#include <inttypes.h>
#include <stdlib.h>

enum { UNWANTED_PER_TURN = 256 };

int64_t delivery_backlog(const struct delivery *delivery)
{
    return store_last_event(delivery->context->store) - delivery->position;
}

static void on_alarm(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct delivery *delivery = argument;
    delivery->stuck = true;
    char *message = xformat("%s: event %" PRId64 " has waited for %d minutes: %s",
                            delivery->kind->name, delivery->position + 1, STUCK_SECONDS / 60,
                            delivery->failure ? delivery->failure : "nothing reads it");
    engine_warn(context_engine(delivery->context), "delivery_stuck", message);
    free(message);
}

static void on_next_attempt(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    delivery_pump(argument);
}

/* Mending a broken command or URL makes a new receiver, which does not get the old one's backlog.
 */
static void take_over(const struct delivery *delivery)
{
    struct store *store = delivery->context->store;
    char *name = xformat("delivery/%s", delivery->kind->name);
    struct buf last_key = {0};
    int64_t reached = 0;
    store_get_bytes(store, name, &last_key);
    buf_put_u8(&last_key, 0);
    if (strcmp((const char *)last_key.data, delivery->key) != 0)
        store_put_bytes(store, name, span_of_text(delivery->key));
    if (store_get_number(store, (const char *)last_key.data, &reached) &&
        reached < delivery->position)
        context_log(delivery->context, LEVEL_WARNING,
                    "the %s has changed, and the one before it got no further than event %" PRId64
                    " of %" PRId64 ": `spv-cli events --after %" PRId64 "` prints the rest",
                    delivery->kind->name, reached, delivery->position, reached);
    buf_clear(&last_key);
    free(name);
}

void delivery_init(struct delivery *delivery, const struct delivery_kind *kind,
                   const struct context *context, const char *target)
{
    /* Hashed, since a command or URL may hold a secret. */
    struct hash name = sha256(span_of_text(target));
    *delivery = (struct delivery){
        .kind = kind,
        .context = context,
        .key = xformat("delivery/%s/%.16s", kind->name, hash_show(&name).text),
        .position = kind->send_batch ? 0 : store_last_event(context->store),
        .next_attempt = evtimer_new(context->loop, on_next_attempt, delivery),
        .alarm = evtimer_new(context->loop, on_alarm, delivery),
    };
    struct error checked_before;
    notify_parse(context->config.notify, &delivery->notify, &checked_before);
    if (!store_get_number(context->store, delivery->key, &delivery->position))
        store_put_number(context->store, delivery->key, delivery->position);
    if (kind->send_event)
        take_over(delivery);
}

void delivery_destroy(struct delivery *delivery)
{
    if (!delivery)
        return;
    if (delivery->busy && delivery->kind->cancel)
        delivery->kind->cancel(delivery);
    event_free(delivery->next_attempt);
    event_free(delivery->alarm);
    free(delivery->key);
    free(delivery->failure);
    delivery->kind->destroy(delivery);
}

void delivery_advance(struct delivery *delivery, int64_t id)
{
    if (id == delivery->position)
        return;
    if (delivery->failure || delivery->stuck)
        context_log(delivery->context, LEVEL_INFO, "%s: moving again", delivery->kind->name);
    free(delivery->failure);
    delivery->failure = NULL;
    delivery->failures = 0;
    delivery->stuck = delivery->reader_gone = false;
    delivery->position = id;
    delivery->moved_ms = monotonic_ms();
    if (delivery_backlog(delivery) > 0)
        timer_set(delivery->alarm, STUCK_SECONDS * 1000L);
    else
        evtimer_del(delivery->alarm);
}

void delivery_save(struct delivery *delivery)
{
    const struct context *context = delivery->context;
    int64_t saved = -1;
    store_get_number(context->store, delivery->key, &saved);
    if (saved == delivery->position)
        return;
    store_put_number(context->store, delivery->key, delivery->position);
    context->host.schedule_step(context->host.context);
}

static void go_on(struct delivery *delivery)
{
    delivery->busy = false;
    if (delivery_backlog(delivery) > 0)
        timer_set(delivery->next_attempt, 0);
    else
        evtimer_del(delivery->next_attempt);
}

static void pass(struct delivery *delivery, int64_t id)
{
    delivery_advance(delivery, id);
    delivery_save(delivery);
    go_on(delivery);
}

void delivery_succeed(struct delivery *delivery)
{
    if (delivery->kind->send_event)
        pass(delivery, delivery->position + 1);
    else
        go_on(delivery);
}

void delivery_fail(struct delivery *delivery, const char *reason)
{
    int seconds = FIRST_RETRY_SECONDS << MIN_OF(delivery->failures, 16U);
    seconds = MIN_OF(seconds, LONGEST_RETRY_SECONDS);
    char *failure = text_harmless(reason);
    bool news = !delivery->failure || strcmp(failure, delivery->failure) != 0;
    context_log(delivery->context, news ? LEVEL_WARNING : LEVEL_DEBUG,
                "%s: event %" PRId64 " was not delivered: %s; next try in %d s",
                delivery->kind->name, delivery->position + 1, failure, seconds);
    free(delivery->failure);
    delivery->failure = failure;
    delivery->failures++;
    delivery->busy = false;
    timer_set(delivery->next_attempt, seconds * 1000L);
}

static char *skip_key(const struct delivery *delivery, int64_t id)
{
    return xformat("%s/skip/%" PRId64, delivery->key, id);
}

/* Uses up the mark that delivery_skip() left for an event further down the log. */
static bool take_skip_mark(const struct delivery *delivery, int64_t id)
{
    char *key = skip_key(delivery, id);
    int64_t mark;
    bool marked = store_get_number(delivery->context->store, key, &mark);
    if (marked)
        store_forget(delivery->context->store, key);
    free(key);
    return marked;
}

bool delivery_skip(struct delivery *delivery, int64_t id)
{
    struct store *store = delivery->context->store;
    if (!delivery->kind->send_event || id <= delivery->position || id > store_last_event(store))
        return false;
    context_log(delivery->context, LEVEL_WARNING, "%s: giving up on event %" PRId64,
                delivery->kind->name, id);
    if (id == delivery->position + 1) {
        if (delivery->busy)
            delivery->kind->cancel(delivery);
        pass(delivery, id);
    } else {
        char *key = skip_key(delivery, id);
        store_put_number(store, key, 1);
        free(key);
    }
    return true;
}

static void send_next_wanted(struct delivery *delivery)
{
    for (int i = 0; i < UNWANTED_PER_TURN && delivery_backlog(delivery) > 0; i++) {
        const int64_t id = delivery->position + 1;
        char *json = store_event(delivery->context->store, id);
        if (!json) {
            delivery_fail(delivery, "it cannot be read from the database");
            return;
        }
        if (!take_skip_mark(delivery, id) && notify_includes(delivery->notify, json)) {
            delivery_save(delivery);
            delivery->kind->send_event(delivery, id, json);
            free(json);
            return;
        }
        free(json);
        delivery_advance(delivery, id);
    }
    pass(delivery, delivery->position);
}

void delivery_pump(struct delivery *delivery)
{
    if (delivery->busy || delivery->stopping || delivery_backlog(delivery) <= 0 ||
        evtimer_pending(delivery->next_attempt, NULL))
        return;
    if (!delivery->stuck && !evtimer_pending(delivery->alarm, NULL))
        timer_set(delivery->alarm, STUCK_SECONDS * 1000L);
    delivery->busy = true;
    if (delivery->kind->send_event)
        send_next_wanted(delivery);
    else
        delivery->kind->send_batch(delivery);
}

struct batch delivery_next_batch(const struct delivery *delivery, enum event_style style)
{
    struct batch batch = {0};
    for (int64_t id = delivery->position + 1; batch.text.size < BATCH_BYTES; id++) {
        char *json = store_event(delivery->context->store, id);
        if (!json)
            break;
        event_put(&batch.text, json, style);
        ARRAY_PUSH(&batch.ends, batch.text.size);
        free(json);
    }
    return batch;
}

size_t batch_count_within(const struct batch *batch, size_t size)
{
    size_t count = batch->ends.count;
    while (count > 0 && batch->ends.at[count - 1] > size)
        count--;
    return count;
}

void batch_clear(struct batch *batch)
{
    buf_clear(&batch->text);
    free(batch->ends.at);
    *batch = (struct batch){0};
}
