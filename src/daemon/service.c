#include "spv/deliver/service.h"

#include "spv/api/api.h"
#include "spv/deliver/notify.h"
#include "spv/store/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { FLUSH_MS = 2000 };

struct service {
    struct context context;
    struct deliveries deliveries;
    struct api *api;
    int64_t passed_on; /* the last event that the deliveries and streams were told of */
    struct event *wake;
};

static bool since_check(const char *text, struct error *error)
{
    struct since since;
    if (!text || since_parse(text, time(NULL), &since, error))
        return true;
    error_prefix(error, "--since");
    return false;
}

bool service_config_check(const struct service_config *config, struct error *error)
{
    uint32_t notify;
    if (config->hook && !config->hook[strspn(config->hook, " \t\n")])
        return FAIL(error, "--hook: the command is empty");
    return (!config->events_file || events_file_check(config, error)) &&
           webhook_check(config, error) && notify_parse(config->notify, &notify, error) &&
           api_check(config, error) && since_check(config->since, error);
}

static bool create_deliveries(struct service *service, struct error *error)
{
    const struct service_config *config = &service->context.config;
    /* The events file comes last: opening it commits, and a new hook must not miss those events. */
    const struct {
        size_t slot;
        bool wanted;
        struct delivery *(*create)(const struct context *, struct error *);
    } kinds[] = {
        {TO_STDOUT, true, stdout_delivery_create},
        {TO_HOOK, config->hook, hook_create},
        {TO_WEBHOOK, config->webhook, webhook_create},
        {TO_FILE, config->events_file, events_file_create},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i].wanted)
            continue;
        service->deliveries.at[kinds[i].slot] = kinds[i].create(&service->context, error);
        if (!service->deliveries.at[kinds[i].slot])
            return false;
    }
    return true;
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what, (void)argument;
}

struct service *service_create(const struct service_config *config, const struct service_host *host,
                               struct event_base *loop, struct engine *engine, struct store *store,
                               struct error *error)
{
    struct service *service = xcalloc(1, sizeof *service);
    service->context = (struct context){*config, *host, loop, engine, store};
    service->wake = evtimer_new(loop, on_wake, NULL);
    service->api = api_create(&service->context, &service->deliveries, error);
    if (service->api && create_deliveries(service, error))
        return service;
    service_destroy(service);
    return NULL;
}

void service_destroy(struct service *service)
{
    if (!service)
        return;
    api_destroy(service->api);
    for (size_t i = 0; i < DELIVERY_KINDS; i++)
        delivery_destroy(service->deliveries.at[i]);
    event_free(service->wake);
    free(service);
}

void service_after_step(struct service *service)
{
    const int64_t last = store_last_event(service->context.store);
    if (last == service->passed_on)
        return;
    service->passed_on = last;
    for (size_t i = 0; i < DELIVERY_KINDS; i++)
        if (service->deliveries.at[i])
            delivery_pump(service->deliveries.at[i]);
    api_feed(service->api);
}

void service_reopen(struct service *service)
{
    if (service->deliveries.at[TO_FILE])
        events_file_reopen(service->deliveries.at[TO_FILE]);
}

/* Runs the loop until something has happened, or until `deadline_ms`. False if it was broken. */
static bool wait_once(struct service *service, int64_t deadline_ms)
{
    struct event_base *loop = service->context.loop;
    timer_set(service->wake, MAX_OF(deadline_ms - monotonic_ms(), 1));
    event_base_loop(loop, EVLOOP_ONCE);
    evtimer_del(service->wake);
    service_after_step(service);
    return !event_base_got_break(loop);
}

static void settle_all(struct service *service)
{
    for (size_t i = 0; i < DELIVERY_KINDS; i++) {
        struct delivery *delivery = service->deliveries.at[i];
        if (delivery && delivery->kind->settle)
            delivery->kind->settle(delivery);
    }
}

/* Of those with events left, the one to give up on first. */
static const struct delivery *slowest(const struct service *service)
{
    const struct delivery *found = NULL;
    for (size_t i = 0; i < DELIVERY_KINDS; i++) {
        const struct delivery *delivery = service->deliveries.at[i];
        if (!delivery || delivery_backlog(delivery) <= 0)
            continue;
        /* The others still get their events when stdout's reader has gone. */
        if (!found || found->reader_gone || delivery->moved_ms < found->moved_ms)
            found = delivery;
    }
    return found;
}

bool service_drain(struct service *service, uint32_t timeout_seconds, struct error *error)
{
    const int64_t began_ms = monotonic_ms();
    service_after_step(service);
    for (;;) {
        if (!slowest(service))
            settle_all(service);
        const struct delivery *delivery = slowest(service);
        if (!delivery)
            return true;
        const int64_t deadline_ms = MAX_OF(began_ms, delivery->moved_ms) + timeout_seconds * 1000LL;
        if (delivery->reader_gone || monotonic_ms() >= deadline_ms)
            return FAIL(error,
                        "%s: event %" PRId64 " was not delivered (%s); the next run starts there",
                        delivery->kind->name, delivery->position + 1,
                        delivery->failure ? delivery->failure : "no progress within --timeout");
        if (!wait_once(service, deadline_ms))
            return true;
    }
}

static bool has_work_under_way(const struct service *service)
{
    for (size_t i = 0; i < DELIVERY_KINDS; i++) {
        const struct delivery *delivery = service->deliveries.at[i];
        if (delivery && (delivery->busy || (!delivery->stopping && !delivery->failure &&
                                            delivery_backlog(delivery) > 0)))
            return true;
    }
    return api_is_writing(service->api);
}

bool service_flush(struct service *service)
{
    for (size_t i = 0; i < DELIVERY_KINDS; i++)
        if (service->deliveries.at[i])
            service->deliveries.at[i]->stopping = service->deliveries.at[i]->kind->send_event;
    engine_commit(context_engine(&service->context));
    service_after_step(service);

    const int64_t deadline_ms = monotonic_ms() + FLUSH_MS;
    while (has_work_under_way(service) && monotonic_ms() < deadline_ms)
        if (!wait_once(service, deadline_ms))
            break;
    settle_all(service);
    return engine_commit(context_engine(&service->context));
}
