#include "sim/post.h"

#include "spv/store/outbox.h"

enum { FRAME_HEAD = 24, COMMAND_SIZE = 12, INV_SIZE = 36 };

static struct letter *letter_of(struct post *post, const struct hash *txid)
{
    for (size_t i = 0; i < post->count; i++)
        if (hash_equal(&post->letters[i].payment->txid, txid))
            return &post->letters[i];
    return NULL;
}

/* NULL unless it is a letter with its witness. */
static struct letter *letter_in(struct post *post, struct span bytes)
{
    for (size_t i = 0; i < post->count; i++)
        if (span_equal(buf_span(&post->letters[i].payment->raw), bytes))
            return &post->letters[i];
    return NULL;
}

/* NULL unless the inventory is one letter. */
static struct letter *letter_listed(struct post *post, struct span payload)
{
    if (payload.size != 1 + INV_SIZE || load_u32(payload.data + 1) != INV_TX)
        return NULL;
    struct hash txid = hash_load(payload.data + 1 + sizeof(uint32_t));
    return letter_of(post, &txid);
}

static bool world_has(const struct world *world, const struct payment *payment)
{
    return list_has(&world->mempool, payment) || list_has(&world->confirmed, payment);
}

void post_check(struct post *post)
{
    struct sim *sim = post->sim;
    for (struct letter *letter = post->letters; letter < post->letters + post->count; letter++) {
        const struct hash_text name = hash_show(&letter->payment->txid);
        struct outbox_row row;
        letter->was_overtaken |= !letter->was_accepted &&
                                 sim->run.unix_offset > letter->unix_offset + RETURN_SECONDS / 2;
        letter->was_accepted |= world_has(&sim->setting.world, letter->payment) ||
                                tree_has_mined(&sim->setting.world.tree, letter->payment, false);
        if (!EXPECT(&sim->run, store_find_outgoing(sim->store, &letter->payment->txid, &row, NULL),
                    "%.8s is not in the outbox", name.text))
            return;
        letter->is_followed |= sim->is_synced &&
                               !tree_has_mined(&sim->setting.world.tree, letter->payment, false) &&
                               !tree_has_mined(&sim->setting.world.tree, letter->payment, true);
        bool is_reported = row.stage == SEND_RELAYED || outbox_row_state(&row) == SEND_CONFIRMED;
        for (size_t i = 0; i < sim->record.entries.count; i++)
            is_reported |= sim->record.entries.at[i].match.payment == letter->payment;
        if (is_reported && !letter->was_accepted)
            run_fail(&sim->run, "%.8s is reported, but no node has accepted it", name.text);
        if (letter->sent && row.stage == SEND_QUEUED)
            run_fail(&sim->run, "%.8s was given to a node, but is still queued", name.text);
    }
}

static void check_may_send(struct post *post, const struct letter *letter)
{
    struct sim *sim = post->sim;
    int64_t now = run_now(&sim->run).time;
    struct outbox_row row = {0};
    store_find_outgoing(sim->store, &letter->payment->txid, &row, NULL);
    const char *fault = NULL;
    if (letter->is_abandoned || now >= letter->created + EXPIRY_SECONDS)
        fault = "abandoned";
    else if (row.height != NO_HEIGHT)
        fault = "decided by a block";
    else if (row.stage != SEND_RELAYED && letter->sent && now >= letter->sent + RETURN_SECONDS)
        fault = "overdue";
    if (fault)
        run_fail(&sim->run, "%.8s is sent although it is %s", hash_show(&row.txid).text, fault);
}

static void overhear_version(struct session *session, struct span payload)
{
    static const uint8_t nothing[8 + 8 + 52];
    session->is_neutral = !memmem(payload.data, payload.size, "spvd", 4);
    session_require(session,
                    !session->is_neutral || memcmp(payload.data + 4, nothing, sizeof nothing) == 0,
                    "a neutral greeting with services, a time or an address");
}

static void overhear_offer(struct post *post, struct session *session, struct span payload)
{
    struct letter *letter = letter_listed(post, payload);
    if (!session_require(session,
                         letter && session->is_neutral && !session->relays && !session->carried,
                         "an offer that is not alone on a connection of its own") ||
        !letter)
        return;
    check_may_send(post, letter);
    session->carried = letter->payment;
    letter->offers++;
    post->nodes[session->node->number].has_carried = true;
}

static void overhear_tx(struct post *post, struct session *session, struct span payload)
{
    struct letter *letter = letter_in(post, payload);
    const struct letter *carried =
        session->carried ? letter_of(post, &session->carried->txid) : NULL;
    if (!session_require(
            session, letter && carried && (letter == carried || letter->payment == carried->parent),
            "a transaction that it was not offered, or not with its witness") ||
        !letter)
        return;
    check_may_send(post, letter);
    struct outbox_row row = {0};
    store_find_outgoing(post->sim->store, &letter->payment->txid, &row, NULL);
    session_require(
        session, letter->sent || row.stage == SEND_RELAYED || !store_has_writes(post->sim->store),
        "a transaction before `sent` was on disk");
    letter->sent = letter->sent ? letter->sent : run_now(session->run).time;
}

/* A scan asks for the parents of what it was shown under a filter, whoever sent them. */
static void overhear_getdata(struct post *post, struct session *session, struct span payload)
{
    const struct letter *letter = letter_listed(post, payload);
    session_require(session, !session->carried, "a request on a connection that carries");
    if (letter && !session->is_neutral && session->bloom_rule == BLOOM_FORBIDDEN)
        session_require(session, list_has(&session->announced, letter->payment),
                        "a request for a letter that it had not announced");
}

/* A crash loses what was learnt in its last moment. */
static void note_roles(struct post *post, const struct session *session, const char *command)
{
    struct run *run = session->run;
    size_t number = session->node->number;
    for (size_t i = 0; post->crashes != post->sim->crashes && i < COUNT_OF(post->nodes); i++)
        if (post->nodes[i].scans_since + SECONDS(2) > post->sim->started_ms)
            post->nodes[i].scans_since = 0;
    post->crashes = post->sim->crashes;
    if (!post->nodes[number].scans_since && strcmp(command, "getheaders") == 0)
        post->nodes[number].scans_since = run->ms;
    post->nodes[number].has_scanned |= post->nodes[number].scans_since != 0;
    post->nodes[number].has_listened |=
        session->is_neutral && session->relays && strcmp(command, "ping") == 0;
    bool has_helped = post->nodes[number].has_carried || post->nodes[number].has_listened;
    if (has_helped && post->nodes[number].scans_since && !post->sim->setting.config.connect_count)
        run_fail(run, "the stranger node %zu is used for two purposes", number);
}

static void overhear(void *context, struct session *session, struct span frame)
{
    struct post *post = context;
    if (frame.size < FRAME_HEAD || memcmp(frame.data, session->node->network->magic, 4) != 0)
        return;
    char command[COMMAND_SIZE + 1] = {0};
    memcpy(command, frame.data + 4, COMMAND_SIZE);
    struct span payload = span_of(frame.data + FRAME_HEAD, frame.size - FRAME_HEAD);
    if (strcmp(command, "version") == 0)
        overhear_version(session, payload);
    else if (strcmp(command, "inv") == 0)
        overhear_offer(post, session, payload);
    else if (strcmp(command, "tx") == 0)
        overhear_tx(post, session, payload);
    else if (strcmp(command, "getdata") == 0)
        overhear_getdata(post, session, payload);
    else if (session->is_neutral)
        session_require(session, strstr("verack ping pong", command),
                        "a telling message on a neutral connection");
    note_roles(post, session, command);
}

static void send_listing(struct session *session, const char *command, uint32_t type,
                         const struct payment *payment)
{
    buf_put_compact(&session->message, 1);
    session_put_inv(session, type, &payment->txid);
    session_send(session, command);
}

static void accept(struct post *post, const struct payment *payment)
{
    TRACE(&post->sim->run, "A NODE ACCEPTS %.8s", hash_show(&payment->txid).text);
    world_relay(&post->sim->setting.world, payment);
    sim_spread_news(post->sim);
    post_check(post);
}

static void send_letter(struct session *session, const struct letter *letter)
{
    buf_put(&session->message, letter->payment->raw.data, letter->payment->raw.size);
    session_send(session, "tx");
}

/* A stranger also gives back what it has swallowed on any other connection. */
static void boast(struct post *post, struct session *session)
{
    for (size_t i = 0; i < post->count && !post->sim->setting.config.connect_count; i++)
        if (post->nodes[session->node->number].swallowed >> i & 1)
            send_letter(session, &post->letters[i]);
}

/* One that swallows claims to have it, and fishes for the other letters. */
static void swallow(struct post *post, struct session *session, const struct letter *letter)
{
    post->nodes[session->node->number].swallowed |= 1U << (letter - post->letters);
    send_listing(session, "inv", INV_TX, letter->payment);
    send_letter(session, letter);
    for (size_t i = 0; i < post->count; i++)
        send_listing(session, "getdata", INV_TX | INV_WITNESS, post->letters[i].payment);
}

static void serve_tx(struct post *post, struct session *session, const struct letter *letter)
{
    const struct payment *parent = letter->payment->inputs[0].parent;
    if (post->nodes[session->node->number].swallows) {
        swallow(post, session, letter);
    } else if (letter->payment != session->carried) {
        accept(post, letter->payment);
        accept(post, session->carried);
    } else if (parent && !world_has(&post->sim->setting.world, parent)) {
        send_listing(session, "getdata", INV_TX | INV_WITNESS, parent);
    } else if (letter->defect == DEFECT_NONE) {
        accept(post, letter->payment);
    }
}

static bool serve(void *context, struct session *session, const char *command, struct span payload)
{
    struct post *post = context;
    bool is_offer = strcmp(command, "inv") == 0;
    if (strcmp(command, "ping") == 0)
        boast(post, session);
    if (!is_offer && strcmp(command, "tx") != 0)
        return false;
    const struct letter *letter =
        is_offer ? letter_listed(post, payload) : letter_in(post, payload);
    if (letter && !is_offer)
        serve_tx(post, session, letter);
    else if (letter && !list_has(&session->node->mempool, letter->payment))
        send_listing(session, "getdata", INV_TX | INV_WITNESS, letter->payment);
    return true;
}

void post_begin(struct post *post, struct sim *sim)
{
    *post = (struct post){{post, overhear, serve}, sim, .crashes = sim->crashes};
    for (size_t i = 0; i < sim->setting.node_count; i++)
        sim->setting.nodes[i].tap = &post->tap;
}

void post_end(struct post *post)
{
    for (size_t i = 0; i < post->sim->setting.node_count; i++)
        post->sim->setting.nodes[i].tap = NULL;
}
