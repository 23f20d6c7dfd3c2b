#include "unit/p2p/node.h"
#include "unit/unit.h"

#include <stdlib.h>

enum { FRAME_HEAD_SIZE = 24, SHORT_GETHEADERS = 12, SHORT_PING = 18 };

static void cause(const struct node *node, enum arrival_kind kind, struct buf bytes)
{
    int64_t sent = MAX_OF(stage.env.now.ms, node->busy_until);
    stage_expect((struct arrival){sent + node->round_trip, kind, node->link, bytes});
}

static void work(struct node *node, int64_t ms)
{
    node->busy_until = MAX_OF(stage.env.now.ms, node->busy_until) + ms;
}

void node_hang_up(struct node *node)
{
    cause(node, ARRIVAL_CLOSED, (struct buf){0});
    node->link = 0;
}

void node_on_dial(struct node *node, peer_id id)
{
    ck_assert_msg(!node->link, "%s is dialled twice at once", node->endpoint.host);
    node->dialled_ms[MIN_OF(node->dials, NOTED_DIALS - 1U)] = stage_elapsed();
    node->dials++;
    node->link = id;
    node->greeted = node->encrypted = false;
    node->muted = node->conduct == IS_MUTE;
    responder_clear(&node->responder);
    if (node->conduct == REFUSES)
        node_hang_up(node);
    else if (node->conduct != IS_GONE)
        cause(node, ARRIVAL_CONNECTED, (struct buf){0});
}

/* Clears the payload. */
static void say(struct node *node, const char *command, struct buf *payload)
{
    struct buf bytes = {0};
    struct transport *plain = transport_v1(&stage.network);
    if (node->encrypted)
        responder_put_message(&node->responder, command, buf_span(payload), &bytes);
    else
        plain->put(plain, command, buf_span(payload), &bytes);
    plain->destroy(plain);
    cause(node, ARRIVAL_BYTES, bytes);
    buf_clear(payload);
}

void node_announce(struct node *node, uint32_t first, uint32_t last)
{
    struct buf out = {0};
    buf_put_compact(&out, last + 1 - first);
    for (uint32_t height = first; height <= last; height++) {
        buf_put(&out, &node->headers[height], HEADER_SIZE);
        if (node->long_from && height >= node->long_from)
            buf_put(&out, (uint8_t[164]){0}, 164 - HEADER_SIZE);
        buf_put_u8(&out, 0);
    }
    say(node, "headers", &out);
}

void node_gossip(struct node *node)
{
    static const uint8_t mapped[12] = {[10] = 0xff, 0xff};
    struct buf out = {0};
    buf_put_compact(&out, node->knows);
    for (size_t i = 0; i < node->knows; i++) {
        const struct node *other = &stage.nodes[node->knows_from + i];
        buf_put_u32(&out, 0);
        buf_put_u64(&out, other->rumoured);
        buf_put(&out, mapped, sizeof mapped);
        buf_put(&out, endpoint_raw(&other->endpoint).b, 4);
        buf_put_u8(&out, (uint8_t)(other->endpoint.port >> 8));
        buf_put_u8(&out, (uint8_t)other->endpoint.port);
    }
    say(node, "addr", &out);
}

/* Of the hash that comes next, or NO_HEIGHT. */
static uint32_t read_height(const struct node *node, struct reader *r)
{
    struct hash wanted;
    read_into(r, wanted.b, HASH_SIZE);
    struct hash hash = header_hash(&node->headers[node->height]);
    for (uint32_t height = node->height + 1; height-- > node->first;) {
        if (hash_equal(&hash, &wanted))
            return height;
        hash = header_parent(&node->headers[height]);
    }
    return NO_HEIGHT;
}

static void answer_getheaders(struct node *node, struct reader r)
{
    read_u32(&r);
    size_t count = read_count(&r, 101, HASH_SIZE);
    uint32_t known = NO_HEIGHT;
    for (size_t i = 0; i < count; i++) {
        uint32_t height = read_height(node, &r);
        known = known == NO_HEIGHT ? height : known;
    }
    uint32_t stop = read_height(node, &r);
    ck_assert(reader_finished(&r));
    uint32_t first = count == 0 ? stop : (known == NO_HEIGHT ? node->first : known) + 1;
    first = node->stuck_at ? node->stuck_at : first;
    uint32_t last = MIN_OF(first + MAX_HEADERS - 1, stop >= first ? stop : NO_HEIGHT);
    node->getheaders++;
    if (first != NO_HEIGHT && !node->ignores_getheaders)
        node_announce(node, first, MIN_OF(last, node->height));
}

static void answer_getdata(struct node *node, struct reader r)
{
    for (uint64_t left = read_compact(&r); left > 0; left--) {
        ck_assert_uint_eq(read_u32(&r), INVENTORY_FILTERED_BLOCK);
        uint32_t height = read_height(node, &r);
        ck_assert_uint_ne(height, NO_HEIGHT);
        struct hash root = header_root(&node->headers[height]);
        struct buf out = {0};
        buf_put(&out, &node->headers[height], HEADER_SIZE);
        buf_put_u32(&out, 1);
        buf_put_compact(&out, 1);
        buf_put(&out, root.b, HASH_SIZE);
        buf_put_sized(&out, span_of("", 1));
        work(node, node->block_ms);
        say(node, "merkleblock", &out);
    }
}

static void answer_version(struct node *node)
{
    struct buf out = {0};
    version_put(&out, stage.env.now.time - stage.clock_error, 0, true);
    save_u32(out.data + 4, (uint32_t)node->services);
    save_u32(out.data + out.size - 5, node->height + node->boast);
    node->greetings++;
    work(node, node->greeting_ms);
    say(node, "version", &out);
    say(node, "verack", &out);
}

static bool is(const char *command, const char *name)
{
    return name && strncmp(command, name, COMMAND_SIZE) == 0;
}

static void answer(struct node *node, const char *command, struct span payload)
{
    node->muted |= is(command, node->mute_from);
    if (node->muted)
        return;
    if (is(command, node->quits_on)) {
        node_hang_up(node);
    } else if (is(command, "version")) {
        answer_version(node);
    } else if (is(command, "getheaders")) {
        answer_getheaders(node, reader_of(payload));
    } else if (is(command, "getdata") && node->serves_blocks) {
        answer_getdata(node, reader_of(payload));
    } else if (is(command, "getdata") && node->gives.size) {
        struct buf tx = {0};
        buf_put(&tx, node->gives.data, node->gives.size);
        node->txs_given++;
        say(node, "tx", &tx);
    } else if (is(command, "getaddr") && node->knows) {
        node_gossip(node);
    } else if (is(command, "ping") && !node->ignores_pings) {
        struct buf nonce = {0};
        buf_put(&nonce, payload.data, payload.size);
        say(node, "pong", &nonce);
    }
}

static void answer_packet(struct node *node, struct span bytes)
{
    uint8_t *copy = xmemdup(bytes.data, bytes.size);
    struct span contents;
    ck_assert(responder_take(&node->responder, &(struct input){copy, bytes.size}, &contents));
    struct reader r = reader_of(contents);
    uint8_t id = contents.size ? read_u8(&r) : UINT8_MAX;
    const char *command = id == SHORT_GETHEADERS ? "getheaders" : id == SHORT_PING ? "ping" : "";
    if (id == 0)
        command = (const char *)read_span(&r, COMMAND_SIZE).data;
    answer(node, command, span_of(r.next, r.left));
    free(copy);
}

static void answer_opening(struct node *node, struct span opening)
{
    if (!node->speaks_v2) {
        node->refused_openings++;
        node_hang_up(node);
        return;
    }
    struct buf out = {0};
    responder_greet(&node->responder, &stage.network, opening, 9, &out);
    responder_put(&node->responder, span_of("", 0), false, &out);
    cause(node, ARRIVAL_BYTES, out);
    node->encrypted = true;
}

void node_on_bytes(struct node *node, struct span bytes)
{
    bool is_opening = !node->greeted && memcmp(bytes.data, stage.network.magic, 4) != 0;
    node->greeted = true;
    if (node->muted)
        return;
    if (is_opening)
        answer_opening(node, bytes);
    else if (node->encrypted)
        answer_packet(node, bytes);
    else
        answer(node, (const char *)bytes.data + 4,
               span_of(bytes.data + FRAME_HEAD_SIZE, bytes.size - FRAME_HEAD_SIZE));
}
