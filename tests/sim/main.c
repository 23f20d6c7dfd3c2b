/* Runs a range of seeds. They run in child processes, so that a crash or a hang names its seed. */
#include "sim/history.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGE_RUN = 2000, /* so many seeds must reach every rare case */
    DEFAULT_FAILURES = 20,
    MAX_JOBS = 64,
    HANG_SECONDS = 120,
};

struct options {
    const char *program;
    uint64_t first, last, jobs, failures;
    bool tracing;
};

/* Shared with the children. */
struct progress {
    _Atomic uint64_t next_seed, finished, failures;
    _Atomic uint64_t reached[RARE_COUNT]; /* seeds */
    struct runner {
        pid_t child;
        bool busy;
        uint64_t seed;
    } runners[MAX_JOBS];
};

static void report_failure(const struct options *options, struct progress *progress, uint64_t seed,
                           const char *cause)
{
    printf("seed %" PRIu64 ": %s (replay: %s --trace %" PRIu64 ")\n", seed, cause, options->program,
           seed);
    progress->failures++;
}

static void run_seed(const struct options *options, const struct stage *stage,
                     struct progress *progress, uint64_t seed)
{
    struct sim *sim = xmalloc(sizeof *sim);
    sim_init(sim, stage, seed, options->tracing);
    history_play(sim);
    verdict_reach(sim);
    if (sim->run.failed)
        report_failure(options, progress, seed, sim->run.failure.text);
    for (size_t rare = 0; rare < RARE_COUNT; rare++)
        progress->reached[rare] += sim->run.reached[rare];
    sim_clear(sim);
    free(sim);
}

static void run_seeds(const struct options *options, struct progress *progress,
                      struct runner *runner)
{
    struct stage *stage = xmalloc(sizeof *stage);
    stage_init(stage);
    while (progress->failures < options->failures &&
           (runner->seed = progress->next_seed++) <= options->last) {
        runner->busy = true;
        alarm(HANG_SECONDS);
        run_seed(options, stage, progress, runner->seed);
        runner->busy = false;
        progress->finished++;
    }
    stage_clear(stage);
    free(stage);
}

static void start(const struct options *options, struct progress *progress, struct runner *runner)
{
    runner->busy = false;
    pid_t child = fork();
    if (child < 0) {
        perror(options->program);
        exit(EXIT_FAILURE);
    }
    if (child == 0) {
        run_seeds(options, progress, runner);
        exit(EXIT_SUCCESS);
    }
    runner->child = child;
}

static void supervise(const struct options *options, struct progress *progress)
{
    for (size_t i = 0; i < options->jobs; i++)
        start(options, progress, &progress->runners[i]);
    int status = 0;
    for (pid_t child; (child = wait(&status)) > 0;) {
        struct runner *runner = progress->runners;
        while (runner->child != child)
            runner++;
        if (runner->busy) {
            report_failure(options, progress, runner->seed,
                           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
            progress->finished++;
            start(options, progress, runner);
        } else if (status != 0) {
            puts("the run failed as it exited");
            progress->failures++;
        }
    }
}

/* False if some case was never reached. */
static bool report_cases(const struct progress *progress)
{
    bool all = true;
    for (enum rare rare = 0; rare < RARE_COUNT; rare++) {
        uint64_t seeds = progress->reached[rare];
        printf("%8" PRIu64 " %s%s\n", seeds, rare_show(rare).text, seeds ? "" : ": NEVER REACHED");
        all &= seeds > 0;
    }
    return all;
}

static bool parse_number(const char *text, uint64_t most, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0 && *number > 0 && *number <= most;
}

static bool parse_options(int count, char **words, struct options *options)
{
    static const struct option KNOWN[] = {{"trace", no_argument, NULL, 't'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"failures", required_argument, NULL, 'f'},
                                          {0}};
    *options = (struct options){words[0], 1, LARGE_RUN, 1, DEFAULT_FAILURES, false};
    for (int letter; (letter = getopt_long(count, words, "j:", KNOWN, NULL)) != -1;) {
        if (letter == 't')
            options->tracing = true;
        else if (letter == 'j'
                     ? !parse_number(optarg, MAX_JOBS, &options->jobs)
                     : letter != 'f' || !parse_number(optarg, INT64_MAX, &options->failures))
            return false;
    }
    const char *seeds = getenv("SPVD_SIM_SEEDS");
    if (optind == count)
        return !seeds || parse_number(seeds, INT64_MAX, &options->last);
    return count - optind <= 2 && parse_number(words[optind], INT64_MAX, &options->first) &&
           parse_number(words[count - 1], INT64_MAX, &options->last) &&
           options->first <= options->last;
}

int main(int count, char **words)
{
    struct options options;
    if (!parse_options(count, words, &options)) {
        fprintf(stderr,
                "usage: %s [--trace] [--jobs N] [--failures N] [FIRST [LAST]]\n"
                "With no seeds given, it runs 1 to $SPVD_SIM_SEEDS (%d). It stops after %d "
                "failures.\n",
                words[0], LARGE_RUN, DEFAULT_FAILURES);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        perror(words[0]);
        return EXIT_FAILURE;
    }
    progress->next_seed = options.first;
    supervise(&options, progress);
    uint64_t finished = progress->finished;
    uint64_t failures = progress->failures;
    bool aimed_well = finished < LARGE_RUN || report_cases(progress);
    printf("%" PRIu64 " seeds, %" PRIu64 " failed\n", finished, failures);
    return failures == 0 && aimed_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
