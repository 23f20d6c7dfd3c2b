/* A scanner whose peers have told their 20 headers and answer nothing more, on virtual time. A test
 * steps the part that it is about. */
#pragma once

#include "../../../src/scan/schedule.h"
#include "../../../src/scan/sources.h"
#include "unit/p2p/stage.h"
#include "unit/unit.h"

enum { SCENE_TIP = 20 };

struct scene {
    struct watchlist list;
    struct ledger ledger;
    struct scanner *scanner;
    struct peer *peers[MAX_PEERS]; /* one for each node */
};

extern struct scene scene;

/* The quorum is 2. */
void scene_open(enum source source, size_t peers, bool named);
/* The same with more headers. */
void scene_open_at(uint32_t tip, enum source source, size_t peers, bool named);
void scene_close(void);
void scene_wait(int64_t ms);
/* Watches one more script, from that height on. */
void scene_watch(uint32_t height);
/* How many such messages the peer has been sent. */
size_t scene_sent(size_t peer, const char *command);

static inline struct supplier *scene_supplier(size_t peer)
{
    return scene.scanner->suppliers[scene.peers[peer]->index];
}

void add_supplier_cases(Suite *suite);
void add_filter_cases(Suite *suite);
void add_listen_cases(Suite *suite);
void add_hearing_cases(Suite *suite);
void add_notice_cases(Suite *suite);
void add_take_cases(Suite *suite);
