#include "spv/p2p/peer.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    OLDEST_VERSION = 70012, /* `sendheaders` */
    MAX_UNSENT_BYTES = 4 << 20,
    LONGEST_ROUND_TRIP_MS = 1500, /* deadlines allow for it, so a peer must not choose it freely */
    SILENCE_MS = 30000,
    USELESS_MS = 120000,
    PRUNED_DEPTH = 280, /* a pruned node keeps 288, and hangs up if asked for more */
};

static bool is_open(const struct peer *peer)
{
    return peer->state != PEER_FREE && peer->state != PEER_CLOSED;
}

void peer_close(struct peer *peer, enum close_cause close_cause, const char *format, ...)
{
    if (!is_open(peer))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(peer->reason.text, sizeof peer->reason.text, format, arguments);
    va_end(arguments);
    peer->state = PEER_CLOSED;
    peer->close_cause = close_cause;
    if (peer->id)
        peer->env->host.hang_up(peer->env->host.context, peer->id);
    env_again(peer->env);
}

void peer_send(struct peer *peer, const char *command, struct span payload)
{
    if (!is_open(peer))
        return;
    struct env *env = peer->env;
    env->frame.size = 0;
    frame_put(&env->frame, env->network, command, payload);
    if (env->host.send(env->host.context, peer->id, buf_span(&env->frame)) > MAX_UNSENT_BYTES)
        peer_close(peer, CLOSE_UNFIT, "does not read what it is sent");
}

void peer_send_getdata(struct peer *peer, struct span entries)
{
    struct buf payload = {0};
    buf_put_compact(&payload, entries.size / INVENTORY_ENTRY_SIZE);
    buf_put(&payload, entries.data, entries.size);
    peer_send(peer, "getdata", buf_span(&payload));
    buf_clear(&payload);
}

static bool is_awaited(const struct peer *peer)
{
    return peer->barriers_passed < peer->barriers_sent;
}

uint64_t peer_send_barrier(struct peer *peer)
{
    if (!is_awaited(peer)) {
        peer->served_ms = peer->heard_ms = peer->timed_ms = peer->env->now.ms;
        peer->timed_barrier = peer->barriers_sent + 1;
    }
    struct buf nonce = {0};
    buf_put_u64(&nonce, peer->nonce_base + ++peer->barriers_sent);
    peer_send(peer, "ping", buf_span(&nonce));
    buf_clear(&nonce);
    return peer->barriers_sent;
}

static void on_pong(struct peer *peer, struct span payload)
{
    struct reader r = reader_of(payload);
    uint64_t barrier = read_u64(&r) - peer->nonce_base;
    if (barrier <= peer->barriers_passed || barrier > peer->barriers_sent)
        return;
    peer->barriers_passed = barrier;
    peer->served_ms = peer->env->now.ms;
    if (barrier == peer->timed_barrier)
        peer->round_trip = MIN_OF(peer->round_trip, peer->env->now.ms - peer->timed_ms);
}

void peer_on_connected(struct peer *peer)
{
    struct env *env = peer->env;
    struct buf payload = {0};
    peer->state = PEER_GREETING;
    peer->timed_ms = env->now.ms;
    peer->nonce_base = rng_next(&env->rng);
    version_put(&payload, env->now.time, rng_next(&env->rng), peer->relay);
    peer_send(peer, "version", buf_span(&payload));
    buf_clear(&payload);
}

static void on_version(struct peer *peer, struct span payload)
{
    peer->has_version = true;
    if (!version_parse(payload, &peer->greeting))
        peer_close(peer, CLOSE_FAULT, "sent a malformed version message");
    if (peer->greeting.version < OLDEST_VERSION)
        peer_close(peer, CLOSE_UNFIT, "speaks protocol %u, which is too old",
                   peer->greeting.version);
    if (peer->origin != ORIGIN_NAMED && peer->greeting.version >= PROTOCOL_VERSION)
        peer_send(peer, "sendaddrv2", span_of("", 0));
    peer_send(peer, "verack", span_of("", 0));
}

static void on_verack(struct peer *peer)
{
    peer->state = PEER_READY;
    peer->ready_ms = peer->env->now.ms;
    peer->round_trip = MIN_OF(peer->ready_ms - peer->timed_ms, LONGEST_ROUND_TRIP_MS);
    peer_send(peer, "sendheaders", span_of("", 0));
}

bool peer_on_message(struct peer *peer, const struct message *message)
{
    if (peer->state != PEER_READY) {
        if (message->type == MESSAGE_VERSION && !peer->has_version)
            on_version(peer, message->payload);
        else if (message->type == MESSAGE_VERACK && peer->has_version)
            on_verack(peer);
        return true;
    }
    if (message->type == MESSAGE_PING && message->payload.size == sizeof(uint64_t))
        peer_send(peer, "pong", message->payload);
    else if (message->type == MESSAGE_PONG)
        on_pong(peer, message->payload);
    else
        return false;
    return true;
}

void peer_check_deadlines(struct peer *peer, int64_t handshake_ms)
{
    struct env *env = peer->env;
    if (peer->state == PEER_DIALING && env_due(env, peer->opened_ms + handshake_ms))
        peer_close(peer, CLOSE_LOST, "could not be reached in time");
    if (peer->state == PEER_GREETING && env_due(env, peer->timed_ms + handshake_ms))
        peer_close(peer, CLOSE_LOST, "did not finish the handshake in time");
    if (peer->state == PEER_READY && is_awaited(peer) &&
        (env_due(env, peer->heard_ms + SILENCE_MS) || env_due(env, peer->served_ms + USELESS_MS))) {
        peer->stalled = true;
        peer_close(peer, CLOSE_LOST, "stopped answering");
    }
}

bool peer_has_block(const struct peer *peer, uint32_t height)
{
    return peer->has_common && height <= peer->common &&
           (peer_offers(peer, SERVICE_NETWORK) ||
            height + PRUNED_DEPTH > MAX_OF(peer->common, peer->greeting.height));
}
