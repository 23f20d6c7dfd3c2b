#include "spv/api/item_scripts.h"

#include "spv/address/address.h"
#include "spv/base/hex.h"
#include "spv/descriptor/descriptor.h"

#include <stdlib.h>

bool each_script(const struct item *item, uint32_t count, const struct network *network,
                 bool (*visit)(void *argument, const struct item_script *found), void *argument,
                 struct error *error)
{
    struct item_script found = {.item = item, .script = span_of(item->key, item->key_size)};
    if (item->kind == ITEM_SCRIPT)
        return visit(argument, &found);

    char *text = xformat("%.*s", (int)item->key_size, item->key);
    struct descriptor *descriptor = descriptor_parse(text, network, error);
    free(text);
    if (!descriptor)
        return false;

    const bool ranged = descriptor_is_ranged(descriptor);
    struct buf script = {0};
    bool going = true;
    for (uint32_t branch = 0; going && branch < descriptor_branch_count(descriptor); branch++) {
        found.branch = ranged ? descriptor_branch_name(descriptor, branch) : NULL;
        for (found.index = 0; going && found.index < (ranged ? count : 1); found.index++) {
            script.size = 0;
            if (!descriptor_script(descriptor, branch, found.index, &script))
                continue;
            found.script = buf_span(&script);
            going = visit(argument, &found);
        }
    }
    buf_clear(&script);
    descriptor_destroy(descriptor);
    return going;
}

json_t *script_row(const struct item_script *found, const char *label,
                   const struct network *network)
{
    char address[ADDRESS_TEXT_SIZE];
    char *hex = hex_string(found->script);
    json_t *row =
        json_pack("{ss ss* ss* so* ss*}", "script", hex, "address",
                  address_show(found->script, network, address) ? address : NULL, "branch",
                  found->branch, "index", found->branch ? json_integer(found->index) : NULL,
                  "label", label ? label : found->item->label);
    free(hex);
    return row;
}
