#include "scripts.h"

#include "spv/descriptor/descriptor.h"

#include <stdlib.h>

bool each_script(struct invocation *call, const struct item *item, uint32_t count,
                 bool (*visit)(void *argument, const struct item_script *found), void *argument)
{
    struct item_script found = {.item = item, .script = span_of(item->key, item->key_size)};
    if (item->kind == ITEM_SCRIPT)
        return visit(argument, &found);

    char *text = xformat("%.*s", (int)item->key_size, item->key);
    struct descriptor *descriptor = descriptor_parse(text, call->network, &call->error);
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
