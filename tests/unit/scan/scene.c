#include "scene.h"

#include <stdlib.h>

struct scene scene;

struct sent {
    peer_id to;
    char command[COMMAND_SIZE];
};

static ARRAY_OF(struct sent) all_sent;

static size_t note_sent(void *context, peer_id to, struct span frame)
{
    (void)context;
    struct sent sent = {.to = to};
    memcpy(sent.command, frame.data + sizeof stage.network.magic, COMMAND_SIZE);
    ARRAY_PUSH(&all_sent, sent);
    return 0;
}

size_t scene_sent(size_t peer, const char *command)
{
    size_t count = 0;
    for (size_t i = 0; i < all_sent.count; i++)
        count += all_sent.at[i].to == scene.peers[peer]->id &&
                 strncmp(all_sent.at[i].command, command, COMMAND_SIZE) == 0;
    return count;
}

static void commit(void *store)
{
    ck_assert(store_commit(store));
}

void scene_open(enum source source, size_t peers, bool named)
{
    scene_open_at(SCENE_TIP, source, peers, named);
}

void scene_open_at(uint32_t tip, enum source source, size_t peers, bool named)
{
    struct env *env = &stage.env;
    stage_set_up();
    for (size_t i = 0; i < peers; i++) {
        struct node *node = stage_add(SERVES, FILTER_NODE | SERVICE_BLOOM);
        node->headers = stage_headers(node->height = tip);
    }
    stage_start(named ? peers : 0, named ? 0 : peers);
    stage_run(5000);
    env->host.send = note_sent;
    env->commit = commit;
    env->owner = env->store;
    ck_assert(watchlist_init(&scene.list, env->store, env->network, 20, &env->rng, NULL,
                             &(struct error){0}));
    ledger_init(&scene.ledger, &scene.list,
                (struct journal){env->store, env->network, &env->now.time}, &env->rng);
    scene.scanner =
        scanner_create(&(struct scan_config){source, 2, 2, 6, 0.0001, !named, .mempool = true},
                       &stage.headers, &scene.ledger);
    for (size_t i = 0; i < peers; i++) {
        scene.peers[i] = peer_of(&stage.nodes[i]);
        ck_assert(scene.peers[i] && scene.peers[i]->common == tip);
        scanner_on_ready(scene.scanner, scene.peers[i]);
    }
}

void scene_close(void)
{
    scanner_destroy(scene.scanner);
    ledger_clear(&scene.ledger);
    watchlist_clear(&scene.list);
    stage_tear_down();
    free(all_sent.at);
    memset(&all_sent, 0, sizeof all_sent);
}

void scene_wait(int64_t ms)
{
    stage.env.now.ms += ms;
}

void scene_watch(uint32_t height)
{
    struct item_list items = {0};
    struct watch_order order = {ITEM_REQUESTED, .since = {SINCE_HEIGHT, height}};
    char *text = xformat("script:0014%040zx", scene.list.items.count);
    ck_assert(item_list_add(&items, text, NULL, &stage.network, &(struct error){0}));
    watchlist_turn_on(&scene.list, watchlist_draft(&scene.list, items.at, NO_WALLET, &order),
                      items.at, &order);
    item_list_clear(&items);
    free(text);
}

void add_cases(Suite *suite)
{
    add_supplier_cases(suite);
    add_listen_cases(suite);
    add_hearing_cases(suite);
    add_notice_cases(suite);
    add_filter_cases(suite);
    add_take_cases(suite);
}
