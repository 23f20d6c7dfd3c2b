#include "cli.h"
#include "spv/base/show.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define WITH(option) (1U << OPT_##option)
#define ANY SIZE_MAX

const struct command COMMANDS[] = {
    {"status", "", "how far the scan and the deliveries are", run_status, 0, 0, 0},
    {"watch", "ITEM... | --file FILE [--label TEXT] [--since WHEN] [--until DATE]",
     "add items, which stay across restarts", run_watch, 0, ANY,
     WITH(FILE) | WITH(LABEL) | WITH(SINCE) | WITH(UNTIL)},
    {"unwatch", "ITEM...", "take items off, keeping their history", run_unwatch, 1, ANY, 0},
    {"list", "", "the items, and how far each is scanned", run_list, 0, 0, 0},
    {"events", "[--after ID] [--follow]", "print the event log", run_events, 0, 0,
     WITH(AFTER) | WITH(FOLLOW)},
    {"history", "[ITEM] [--csv]", "transactions and their net amounts", run_history, 0, 1,
     WITH(CSV)},
    {"balance", "[ITEM]", "confirmed and pending amounts", run_balance, 0, 1, 0},
    {"coins", "[ITEM]", "unspent outputs", run_coins, 0, 1, 0},
    {"proof", "TXID", "a confirmed transaction's merkle proof", run_proof, 1, 1, 0},
    {"verify", "PROOF", "check a merkle proof against the best chain", run_verify, 1, 1, 0},
    {"peers", "", "the connected peers", run_peers, 0, 0, 0},
    {"rescan", "[ITEM] --since WHEN", "scan blocks again", run_rescan, 0, 1, WITH(SINCE)},
    {"skip", "ID", "give up sending an event to the hook and webhook", run_skip, 1, 1, 0},
    {"stop", "", "stop the daemon", run_stop, 0, 0, 0},
    {"derive", "ITEM... | --file FILE [--count N]", "scripts and addresses (needs no daemon)",
     run_derive, 0, ANY, WITH(FILE) | WITH(COUNT)},
    {"filter",
     "ITEM... [--bytes N] [--hashes K] [--tweak T] [--fp-rate P] [--count N] [--test ITEM]",
     "build and test a bloom filter (needs no daemon)", run_filter, 1, ANY,
     WITH(BYTES) | WITH(HASHES) | WITH(TWEAK) | WITH(FP_RATE) | WITH(COUNT) | WITH(TEST)},
    {0},
};

static void print_help(void)
{
    printf("Usage: spv-cli [OPTIONS] COMMAND\n\nCommands:\n");
    for (const struct command *command = COMMANDS; command->name; command++) {
        printf("  %-9s%s\n", command->name, command->summary);
        if (command->usage[0])
            printf("%13s%s\n", "", command->usage);
    }
    printf("\nOptions:\n"
           "  --network NAME      main (default), testnet3, testnet4, signet or regtest\n"
           "  --datadir DIR       the daemon's data folder\n"
           "  --format text|json  the default is text on a terminal, and JSON elsewhere\n"
           "  --timeout SECONDS   how long to wait for the daemon's answer (300)\n"
           "  --help, --version\n\n"
           "WHEN is a height, YYYY-MM-DD, now or unused. See spv-cli(1) for more.\n");
}

static enum outcome run(struct invocation *call, int argc, char **argv)
{
    enum outcome outcome = EXIT_DONE;
    if (!invocation_parse(call, argc, argv))
        return EXIT_BAD_INPUT;
    if (call->options[OPT_HELP])
        print_help();
    else if (call->options[OPT_VERSION])
        printf("spv-cli %s\n", PACKAGE_VERSION);
    else
        outcome = call->command->run(call);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return outcome;
    error_set(&call->error, "cannot write the output: %s", strerror(errno));
    return EXIT_FAILED;
}

int main(int argc, char **argv)
{
    /* All text is UTF-8, whatever the user's locale, and wcwidth() has to know. */
    setlocale(LC_CTYPE, "C.UTF-8");
    struct invocation call = {0};
    enum outcome outcome = run(&call, argc, argv);
    if (outcome != EXIT_DONE) {
        char *message = text_harmless(call.error.text);
        fprintf(stderr, "spv-cli: %s\n", message);
        free(message);
    }
    json_decref(call.words);
    return (int)outcome;
}
