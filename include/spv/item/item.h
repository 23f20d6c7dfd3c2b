/* The things a user can watch, as parsed from text. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"
#include "spv/bitcoin/network.h"

enum { MAX_ITEMS = 2000000, MAX_ITEM_BYTES = 256 << 10, MAX_LABEL_BYTES = 4096 };
/* In one list. A label counts for each item that has it, since each is stored with its own. */
enum { MAX_ALL_LABEL_BYTES = 128 << 20, MAX_BRANCHES = 500000 };

/* The numbers are stored. */
enum item_kind {
    ITEM_SCRIPT = 1,     /* key: the script; an address or URI is this too */
    ITEM_DESCRIPTOR = 2, /* key: normalised text, with no NUL, that descriptor_parse() takes */
    ITEM_TXID = 3,       /* key: wire order */
    ITEM_OUTPOINT = 4,   /* key: 36 wire bytes */
    ITEM_DATA = 5,       /* key: the push; text: is this too */
    ITEM_PREFIX = 6,
    ITEM_SIG = 7,
};

/* Two items are the same if their kind and key are. The pointers belong to the item's list. */
struct item {
    const char *text;  /* as given; valid UTF-8 */
    const char *label; /* valid UTF-8, or NULL */
    const uint8_t *key;
    uint32_t key_size;  /* above zero */
    uint32_t born;      /* Unix time before which its file says it is unused, or 0 */
    uint32_t min_count; /* addresses of each branch that its file says to watch, or 0 */
    uint32_t group;     /* see grouping.h; 0 for none */
    enum item_kind kind;
    bool is_active, is_retired; /* its export says that it does, or does not, receive at present */
    bool from_labels;           /* only BIP329 records name it */
};

/* Distinct items in the order first given. Zeroed is empty. */
struct item_list {
    struct item *at;
    size_t count;
    struct item_storage *storage;
};

void item_list_clear(struct item_list *list);
/* Parses one item and adds it, unless it is there. `label` may be NULL. The error names the item
 * and the cause, but never repeats a secret. */
bool item_list_add(struct item_list *list, const char *text, const char *label,
                   const struct network *network, struct error *error);
/* Gives the label to the items that have none. */
bool item_list_label_rest(struct item_list *list, const char *label, struct error *error);
/* Whether item_list_add() would take this label, which may be NULL. */
bool label_check(const char *label, struct error *error);
/* The same for other short text, which the error calls `name`. */
bool label_check_as(const char *text, const char *name, struct error *error);
/* What the user should be told about the files that were loaded, such as records that name nothing
 * to watch: one line for each index from 0, then NULL. */
const char *item_list_note(const struct item_list *list, size_t index);
