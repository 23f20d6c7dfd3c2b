/* The linker sends some of the engine's calls here: see local.mk. */
#include "sim/wraps.h"

#include "sim/cast.h"
#include "spv/descriptor/descriptor.h"
#include "spv/store/store.h"

enum { SCRIPT_SIZE = 22, REMEMBERED = 6000 };

void derive(struct descriptor *descriptor, uint32_t branch, uint32_t first, uint32_t count,
            script_taker *take, void *context) __asm__("__real_descriptor_scripts");
void derive_once(struct descriptor *descriptor, uint32_t branch, uint32_t first, uint32_t count,
                 script_taker *take, void *context) __asm__("__wrap_descriptor_scripts");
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

struct memory {
    uint32_t count;
    uint8_t scripts[REMEMBERED][SCRIPT_SIZE];
};

static void remember(void *context, uint32_t index, struct span script)
{
    memcpy(((struct memory *)context)->scripts[index], script.data, SCRIPT_SIZE);
}

/* Deriving the same keys for every seed would take much of the run. The cast's descriptors agree
 * on every branch that they share, so a branch and an index name a script. */
void derive_once(struct descriptor *descriptor, uint32_t branch, uint32_t first, uint32_t count,
                 script_taker *take, void *context)
{
    static struct memory memories[BRANCHES];
    uint32_t end = first + count;
    if (end > REMEMBERED) {
        derive(descriptor, branch, first, count, take, context);
        return;
    }
    struct memory *memory = &memories[branch];
    if (memory->count < end)
        derive(descriptor, branch, memory->count, end - memory->count, remember, memory);
    memory->count = MAX_OF(memory->count, end);
    for (uint32_t index = first; index < end; index++)
        take(context, index, span_of(memory->scripts[index], SCRIPT_SIZE));
}
