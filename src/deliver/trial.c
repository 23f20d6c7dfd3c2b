#include "spv/deliver/trial.h"

#include "sender.h"
#include "spv/base/show.h"

#include <stdlib.h>

struct attempt {
    struct trial *trial;
    struct sender *sender;
    char *name, *error;
};

struct trial {
    struct event_base *loop;
    struct children *children;
    trial_done *done;
    void *argument;
    ARRAY_OF(struct attempt *) attempts;
    size_t ended;
};

struct trial *trial_create(struct event_base *loop, struct children *children, trial_done *done,
                           void *argument)
{
    const struct trial trial = {loop, children, done, .argument = argument};
    return xmemdup(&trial, sizeof trial);
}

void trial_cancel(struct trial *trial)
{
    for (size_t i = 0; i < trial->attempts.count; i++) {
        struct attempt *attempt = trial->attempts.at[i];
        sender_destroy(attempt->sender);
        free(attempt->name);
        free(attempt->error);
        free(attempt);
    }
    free(trial->attempts.at);
    free(trial);
}

static void on_sent(void *argument, const char *failure)
{
    struct attempt *attempt = argument;
    struct trial *trial = attempt->trial;
    attempt->error = failure ? text_harmless(failure) : NULL;
    if (++trial->ended < trial->attempts.count)
        return;
    struct trial_result *results = xcalloc(trial->ended, sizeof *results);
    for (size_t i = 0; i < trial->ended; i++)
        results[i] =
            (struct trial_result){trial->attempts.at[i]->name, trial->attempts.at[i]->error};
    trial->done(trial->argument, results, trial->ended);
    free(results);
    trial_cancel(trial);
}

void trial_add(struct trial *trial, const struct receiver_config *config)
{
    struct attempt *attempt = xmalloc(sizeof *attempt);
    *attempt =
        (struct attempt){trial, sender_create(trial->loop, trial->children, on_sent, attempt),
                         .name = xstrdup(config->name)};
    ARRAY_PUSH(&trial->attempts, attempt);
    sender_start(attempt->sender, config, "{\"event\":\"test\"}");
}
