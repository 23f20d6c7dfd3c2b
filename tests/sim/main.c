/* Runs a range of seeds. They run in a child process, so that a crash or a hang names its seed. */
#include "sim/history.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_SEEDS = 2000, MAX_FAILURES = 20, HANG_SECONDS = 120 };

struct options {
    const char *program;
    uint64_t first, last;
    bool tracing;
};

/* Shared with the child. */
struct progress {
    uint64_t seed;
    uint64_t failures;
    uint64_t events[STATE_COUNT];
    uint64_t crashes, accusations;
};

static void report_failure(const struct options *options, struct progress *progress,
                           const char *cause)
{
    printf("seed %" PRIu64 ": %s\n    replay: %s --trace %" PRIu64 "\n", progress->seed, cause,
           options->program, progress->seed);
    progress->failures++;
}

static void run_seed(const struct options *options, const struct stage *stage,
                     struct progress *progress)
{
    struct sim *sim = xmalloc(sizeof *sim);
    sim_init(sim, stage, progress->seed, options->tracing);
    history_begin(sim);
    if (chance(&sim->run.rng, 92))
        history_play(sim);
    verdict_reach(sim);
    if (sim->run.failed)
        report_failure(options, progress, sim->run.failure.text);
    for (size_t state = 0; state < STATE_COUNT; state++)
        progress->events[state] += sim->record.counts[state];
    progress->crashes += sim->crashes;
    progress->accusations += sim->record.accusations;
    sim_clear(sim);
    free(sim);
}

static bool has_more(const struct options *options, const struct progress *progress)
{
    return progress->seed <= options->last && progress->failures < MAX_FAILURES;
}

static void run_seeds(const struct options *options, struct progress *progress)
{
    struct stage *stage = xmalloc(sizeof *stage);
    stage_init(stage);
    for (; has_more(options, progress); progress->seed++) {
        alarm(HANG_SECONDS);
        run_seed(options, stage, progress);
    }
    stage_clear(stage);
    free(stage);
}

static void supervise(const struct options *options, struct progress *progress)
{
    while (has_more(options, progress)) {
        pid_t child = fork();
        if (child == 0) {
            run_seeds(options, progress);
            exit(EXIT_SUCCESS);
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            perror(options->program);
            exit(EXIT_FAILURE);
        }
        if (status != 0 && has_more(options, progress)) {
            report_failure(options, progress,
                           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
            progress->seed++;
        } else if (status != 0) {
            puts("the run failed as it exited");
            progress->failures++;
        }
    }
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0 && *number < UINT64_MAX;
}

static bool parse_options(int count, char **words, struct options *options)
{
    *options = (struct options){.program = words[0], .first = 1, .last = DEFAULT_SEEDS};
    options->tracing = count > 1 && strcmp(words[1], "--trace") == 0;
    words += 1 + options->tracing;
    count -= 1 + options->tracing;
    const char *seeds = getenv("SPVD_SIM_SEEDS");
    if (count == 0)
        return !seeds || (parse_number(seeds, &options->last) && options->last > 0);
    return count <= 2 && parse_number(words[0], &options->first) &&
           parse_number(words[count - 1], &options->last) && options->first <= options->last;
}

int main(int count, char **words)
{
    struct options options;
    if (!parse_options(count, words, &options)) {
        fprintf(stderr,
                "usage: %s [--trace] [FIRST [LAST]]\n"
                "With no seeds given, it runs 1 to $SPVD_SIM_SEEDS (%d).\n",
                words[0], DEFAULT_SEEDS);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        perror(words[0]);
        return EXIT_FAILURE;
    }
    progress->seed = options.first;
    supervise(&options, progress);
    printf("%" PRIu64 " seeds, %" PRIu64 " failed; %" PRIu64 " crashes, %" PRIu64
           " omitters caught",
           progress->seed - options.first, progress->failures, progress->crashes,
           progress->accusations);
    for (enum state state = STATE_SEEN; state < STATE_COUNT; state++)
        printf(", %" PRIu64 " %s", progress->events[state], state_name(state));
    putchar('\n');
    return progress->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
