#include "spv/daemon/settings.h"

#include "spv/import/secret.h"

enum { MAX_NAME_LENGTH = 32, MAX_TYPOS = 2, HELP_COLUMN = 28 };

static const struct option_spec SPECS[OPTION_COUNT] = {
    [OPTION_WATCH] = {"watch", "ITEM", "watch this item; repeatable", TRAIT_REPEATS,
                      "What to watch"},
    [OPTION_WATCH_FILE] = {"watch-file", "FILE", "watch a list or a wallet's export; repeatable",
                           TRAIT_REPEATS | TRAIT_PATH, NULL},
    [OPTION_SINCE] = {"since", "WHEN", "start at a height, YYYY-MM-DD, now or unused (0)", 0, NULL},
    [OPTION_GAP_LIMIT] = {"gap-limit", "N", "unused addresses watched in each branch (1000)", 0,
                          NULL},
    [OPTION_CONFIRMATIONS] = {"confirmations", "N", "depth at which a payment is settled (6)", 0,
                              NULL},
    [OPTION_NO_MEMPOOL] = {"no-mempool", NULL, "ignore unconfirmed transactions", 0, NULL},
    [OPTION_ONCE] = {"once", NULL, "scan to the tip, deliver the events and exit", 0, NULL},
    [OPTION_TIMEOUT] = {"timeout", "SECONDS", "fail --once after so long without progress (60)", 0,
                        NULL},

    [OPTION_NETWORK] = {"network", "NAME", "main, testnet3, testnet4, signet or regtest (main)", 0,
                        "Whom to ask"},
    [OPTION_CONNECT] = {"connect", "HOST[:PORT]", "use only these peers; repeatable", TRAIT_REPEATS,
                        NULL},
    [OPTION_SEED_NODE] = {"seed-node", "HOST[:PORT]", "learn peers here, not from DNS; repeatable",
                          TRAIT_REPEATS, NULL},
    [OPTION_QUORUM] = {"quorum", "N", "peers asked about each block (2)", 0, NULL},
    [OPTION_PROXY] = {"proxy", "HOST:PORT", "reach every peer through this SOCKS5 proxy", 0, NULL},
    [OPTION_DNS_SERVER] = {"dns-server", "IP[:PORT]", "look up names here (the system's resolver)",
                           0, NULL},
    [OPTION_SOURCE] = {"source", "NAME", "auto, bloom, filters or blocks (auto)", 0, NULL},
    [OPTION_FP_RATE] = {"fp-rate", "P", "the bloom filter's false-positive rate (0.0001)", 0, NULL},
    [OPTION_CHECKPOINT] = {"checkpoint", "HEIGHT:HASH", "trust this block and start there", 0,
                           NULL},

    [OPTION_FORMAT] = {"format", "NAME", "text or json (text on a terminal)", 0, "Whom to tell"},
    [OPTION_EVENTS_FILE] = {"events-file", "FILE", "also append the events to this file",
                            TRAIT_SINGLE | TRAIT_PATH, NULL},
    [OPTION_HOOK] = {"hook", "COMMAND", "run for each event, with its JSON on stdin", TRAIT_SINGLE,
                     NULL},
    [OPTION_WEBHOOK] = {"webhook", "URL", "POST each event here", TRAIT_SINGLE, NULL},
    [OPTION_WEBHOOK_SECRET_FILE] = {"webhook-secret-file", "FILE",
                                    "sign webhooks with this whsec_ secret", TRAIT_PATH, NULL},
    [OPTION_WEBHOOK_PROXY] = {"webhook-proxy", "HOST:PORT",
                              "send webhooks through this SOCKS5 proxy", 0, NULL},
    [OPTION_NOTIFY] = {"notify", "EVENT,...", "the events that hooks and webhooks get (all)",
                       TRAIT_SINGLE, NULL},
    [OPTION_HTTP] = {"http", "HOST:PORT", "serve the API over TCP too", 0, NULL},

    [OPTION_DATADIR] = {"datadir", "DIR", "keep state in DIR/NETWORK (~/.local/share/spvd)",
                        TRAIT_PATH, "General"},
    [OPTION_CONF] = {"conf", "FILE", "read options from this file (DATADIR/spvd.conf)",
                     TRAIT_PATH | TRAIT_NOT_A_KEY, NULL},
    [OPTION_LOG_LEVEL] = {"log-level", "NAME", "error, warning, info or debug (info)", 0, NULL},
    [OPTION_HELP] = {"help", NULL, "show this text", TRAIT_NOT_A_KEY, NULL},
    [OPTION_VERSION] = {"version", NULL, "show the version", TRAIT_NOT_A_KEY, NULL},
};

const struct option_spec *option_spec(enum option_id id)
{
    return &SPECS[id];
}

/* Levenshtein's, one row at a time. `known` is shorter than MAX_NAME_LENGTH. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t row[MAX_NAME_LENGTH] = {0};
    size_t length = strlen(known);
    for (size_t k = 0; k <= length; k++)
        row[k] = k;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            size_t replaced = diagonal + (*typed != known[k - 1]);
            diagonal = row[k];
            row[k] = MIN_OF(replaced, MIN_OF(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

bool option_named(const char *name, enum option_id *id, struct error *error)
{
    for (*id = 0; (int)*id < OPTION_COUNT; ++*id)
        if (strcmp(name, SPECS[*id].name) == 0)
            return true;
    struct echo shown = echo_of(name);
    for (size_t typos = 1; typos <= MAX_TYPOS; typos++)
        for (size_t i = 0; i < OPTION_COUNT; i++)
            if (edit_distance(shown.text, SPECS[i].name) == typos)
                return FAIL(error, "unknown option '%s': did you mean '%s'?", shown.text,
                            SPECS[i].name);
    return FAIL(error, "unknown option '%s': see spvd --help", shown.text);
}

void print_help(FILE *out)
{
    fputs("Usage: spvd [OPTIONS] [ITEM...]\n"
          "Watches Bitcoin as a light client, and prints proven transactions as events.\n"
          "\n"
          "  spvd bc1q... --since 2026-12-01        watch until stopped\n"
          "  spvd --watch-file wallet.json --once   scan to the tip and exit\n"
          "\n"
          "An ITEM is an address, a bitcoin: URI, a descriptor, an xpub, ypub or zpub,\n"
          "script:HEX, txid:HEX, outpoint:TXID:N, data:HEX, text:TEXT, prefix:HEX or sig:HEX.\n",
          out);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &SPECS[i];
        if (spec->heading)
            fprintf(out, "\n%s:\n", spec->heading);
        fprintf(out, "  --%s %-*s %s\n", spec->name, HELP_COLUMN - 3 - (int)strlen(spec->name),
                spec->argument ? spec->argument : "", spec->help);
    }
    fputs("\nExit status: 0 done or stopped, 1 failed while running, 2 bad option, item or file.\n"
          "spv-cli controls a running daemon. See spvd(1) for the rest.\n",
          out);
}
