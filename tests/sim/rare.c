#include "sim/rare.h"

#include <stdbool.h>
#include <stdio.h>

static const char *const NAMES[RARE_COUNT] = {
    [RARE_SCAN_UNDER_WAY] = "a scan is under way",
    [RARE_SPEND_PASSED_BY] = "a spend passes a filter that lacks its coin",
    [RARE_COHORTS_MET] = "a scan reaches an item that waits ahead",
    [RARE_REFUSAL_IN_RUN] = "a node refuses a block inside a run",
    [RARE_LIAR_DROPPED_IN_FLIGHT] = "a liar is dropped with answers in flight",
    [RARE_SECOND_OPINION] = "scanned blocks are checked later",
    [RARE_FALSE_FILTER] = "a node sends a false compact filter",
    [RARE_ANSWER_LACKED_COIN] = "an answer lacked a coin",
    [RARE_ANSWER_LACKED_ADDRESS] = "an answer lacked an item or an address",
    [RARE_FILTER_JOB] = "work is done in a job",
    [RARE_UPLOAD_SPENT] = "a node hangs up on a filtered block",
    [RARE_CRASH_LOST_EVENTS] = "a crash loses uncommitted events",
    [RARE_OMITTER_ACCUSED] = "an omitter is accused",
    [RARE_SETTLED_REORGED] = "a settled payment is reorged",
    [RARE_REPLACED] = "a payment is replaced",
    [RARE_EXPIRED] = "a payment expires",
    [RARE_ITEM_ENDED] = "an item's time is up",
    [RARE_INVOICE_PAID_LATE] = "an invoice is paid late",
    [RARE_SETTLED_INVOICE_CHANGED] = "a settled invoice changes",
};

struct rare_text rare_show(enum rare rare)
{
    bool is_reorg = rare >= RARE_REORG_DURING && rare < RARE_REORG_DURING + RARE_AMBUSHES;
    struct rare_text shown;
    snprintf(shown.text, sizeof shown.text, "%s%s", is_reorg ? "a reorg as " : "",
             NAMES[is_reorg ? rare - RARE_REORG_DURING : rare]);
    return shown;
}
