/* Output descriptors and bare extended keys, public only. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"
#include "spv/bitcoin/network.h"

/* A descriptor has one or more branches, each one sequence of scripts: one for each path of a
 * <0;1>, times each script type of a combo() or a bare key. */
struct descriptor;

/* NULL on error. */
struct descriptor *descriptor_parse(const char *text, const struct network *network,
                                    struct error *error);
void descriptor_destroy(struct descriptor *descriptor);

/* False if each branch has just index 0. */
bool descriptor_is_ranged(const struct descriptor *descriptor);
uint32_t descriptor_branch_count(const struct descriptor *descriptor);
/* A short name for people, such as "wpkh/0". Owned by the descriptor. */
const char *descriptor_branch_name(const struct descriptor *descriptor, uint32_t branch);
/* Appends a script; `index` is below 2^31. False, with nothing appended, where BIP32 has no key. */
bool descriptor_script(struct descriptor *descriptor, uint32_t branch, uint32_t index,
                       struct buf *script);

/* The script is valid during the call, which must not use the descriptor. */
typedef void script_taker(void *context, uint32_t index, struct span script);
/* The same for `count` indexes from `first`, and far faster for many, when it uses every core.
 * Calls `take` on the caller's thread, in order, except for an index where BIP32 has no key. */
void descriptor_scripts(struct descriptor *descriptor, uint32_t branch, uint32_t first,
                        uint32_t count, script_taker *take, void *context);
