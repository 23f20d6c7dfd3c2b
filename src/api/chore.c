#include "chore.h"

#include "spv/deliver/context.h"

#include <sys/eventfd.h>

static void *run_and_ring(void *argument)
{
    struct chore *chore = argument;
    chore->run(chore->argument);
    chore->running = false;
    eventfd_write(chore->bell, 1);
    return NULL;
}

void chore_start(struct chore *chore, size_t input_bytes, void (*run)(void *), void *argument,
                 int bell)
{
    chore_finish(chore);
    *chore = (struct chore){.run = run, .argument = argument, .bell = bell, .running = true};
    chore->has_thread =
        input_bytes >= CHORE_BYTES && thread_start(&chore->thread, run_and_ring, chore);
    if (!chore->has_thread) {
        run(argument);
        chore->running = false;
    }
}

bool chore_is_running(const struct chore *chore)
{
    return chore->running;
}

void chore_finish(struct chore *chore)
{
    if (chore->has_thread)
        pthread_join(chore->thread, NULL);
    chore->has_thread = false;
}
