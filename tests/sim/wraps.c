/* The linker sends some of the engine's calls here: see local.mk. */
#include "sim/wraps.h"

#include "sim/cast.h"
#include "spv/descriptor/descriptor.h"
#include "spv/store/store.h"

enum { SCRIPT_SIZE = 22, REMEMBERED = 6000 };

bool derive_anew(struct descriptor *descriptor, uint32_t branch, uint32_t index,
                 struct buf *script) __asm__("__real_descriptor_script");
bool derive_once(struct descriptor *descriptor, uint32_t branch, uint32_t index,
                 struct buf *script) __asm__("__wrap_descriptor_script");

bool commit(struct store *store) __asm__("__real_store_commit");
bool commit_and_count(struct store *store) __asm__("__wrap_store_commit");

static uint64_t commits;

uint64_t wraps_commits(void)
{
    return commits;
}

bool commit_and_count(struct store *store)
{
    commits++;
    return commit(store);
}

/* Deriving the same keys for every seed would take half of the run. The cast's descriptors agree
 * on every branch that they share, so a branch and an index name a script. */
bool derive_once(struct descriptor *descriptor, uint32_t branch, uint32_t index, struct buf *script)
{
    static struct derived {
        bool known;
        uint8_t script[SCRIPT_SIZE];
    } memory[BRANCHES][REMEMBERED];
    if (branch >= BRANCHES || index >= REMEMBERED)
        return derive_anew(descriptor, branch, index, script);
    struct derived *derived = &memory[branch][index];
    if (derived->known) {
        buf_put(script, derived->script, SCRIPT_SIZE);
        return true;
    }
    derived->known = derive_anew(descriptor, branch, index, script);
    if (derived->known)
        memcpy(derived->script, script->data + script->size - SCRIPT_SIZE, SCRIPT_SIZE);
    return derived->known;
}
