#include "durations.h"
#include "pass.h"
#include "spv/store/events.h"
#include "spv/store/witnesses.h"

#include <stdlib.h>

/* In blocks and transactions, after which other work gets its turn: some milliseconds. */
enum { STEP_WORK = 20000, MATCH_WORK = 100 };
/* With more blocks to go, a pass's events can wait a moment for their commit. */
enum { BULK_BLOCKS = 16 };

/* Whether a peer of another group is worth waiting for. */
static bool more_may_answer(const struct pass *pass, const struct tally *tally)
{
    size_t cursor = 0;
    for (const struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));)
        if (!groups_hold(&tally->answered, supplier->group) && pass_can_use(pass, supplier) &&
            supplier->pace.health <= (tally->prompt ? HEALTH_GOOD : HEALTH_SLOW) &&
            (peer_has_block(supplier->peer, pass->task.head) ||
             supplier_is_catching_up(supplier, TIP_PATIENCE_MS)))
            return true;
    return pool_is_settling(pass->scanner->pool);
}

static bool has_quorum(const struct pass *pass, const struct tally *tally)
{
    return tally->answered.count >= pass->scanner->config.quorum ||
           (tally->content && tally->content->vouched);
}

static bool has_new_voice(const struct pass *pass, const struct tally *tally)
{
    for (uint32_t i = 0; i < tally->answered.count; i++)
        if (!groups_hold(&pass->task.heard, tally->answered.at[i]))
            return true;
    return tally->content->vouched;
}

/* Even with the whole block, the quorum is heard out, since that is how a liar shows. */
static bool is_ready(const struct pass *pass, const struct tally *tally)
{
    if (!tally->whole && (tally->needs_whole || !tally->content || !has_new_voice(pass, tally)))
        return false;
    return pass_skips(pass, pass->task.head) || has_quorum(pass, tally) ||
           !more_may_answer(pass, tally);
}

struct taking {
    struct pass *pass;
    struct proven_block block;
    uint64_t answers; /* their digest when the block was read from them */
    bool is_repeat; /* it is then entered in one piece, or a busy list could keep it from ending */
    size_t matches;
};

static void on_matched(void *context, size_t tx, const struct match *match)
{
    struct taking *taking = context;
    taking->matches++;
    if (taking->pass->source->judge_match)
        taking->pass->source->judge_match(taking->pass, &taking->block.txs[tx].txid, match);
}

static void beat(struct rhythm *rhythm, uint32_t height)
{
    if (rhythm->last < height)
        *rhythm = (struct rhythm){height, height - rhythm->last};
}

static void on_coin_found(void *context, uint32_t item, const struct coin *coin, bool is_new)
{
    struct pass *pass = ((const struct taking *)context)->pass;
    struct watchlist *list = pass->scanner->list;
    if (pass_has_member(pass, item)) {
        needs_add_coin(&pass->needs, coin);
        beat(&pass->coins, pass->task.head);
    } else if (is_new && watchlist_next_block(list, item) > pass->task.head) {
        watchlist_rewind(list, item, pass->task.head); /* later blocks were not asked about it */
    }
}

/* False if the block's own payments moved a gap window past what the peers were asked. */
static bool widen(struct pass *pass, const struct proven_block *block, const struct tally *tally)
{
    struct scanner *scanner = pass->scanner;
    uint32_t windows = scanner->list->windows.revision;
    struct window_motion motion = ledger_widen(scanner->ledger, block);
    if (motion.step > 0) {
        pass->motion = motion;
        beat(&pass->window_moves, block->height);
    }
    return tally->whole || scanner->list->windows.revision == windows;
}

/* Differs once one of the head's requests has begun or ceased to count as an answer. */
static uint64_t digest_answers(const struct pass *pass)
{
    uint64_t digest = 0;
    for (const struct request *r = *pass_slot(pass, pass->task.head); r; r = r->next_in_slot)
        digest = 3 * digest + (r->state == STATE_ANSWERED && request_counts(pass, r));
    return digest;
}

static uint64_t count_changes(const struct watchlist *list)
{
    return list->growth.revision + list->switches + list->window_moves;
}

/* Goes back to the block's start if what has been entered may now lack something. */
static bool rewind_if_outdated(struct pass *pass, uint64_t answers)
{
    struct bookmark *bookmark = &pass->bookmark;
    const bool is_outdated = bookmark->progress.next > 0 &&
                             (bookmark->is_outdated || bookmark->answers != answers ||
                              bookmark->list_changes != count_changes(pass->scanner->list));
    if (is_outdated)
        bookmark->progress = (struct block_progress){0};
    return is_outdated;
}

/* Enters a slice of the block. False if more is to be done, or to be asked. */
static bool enter(struct taking *taking, const struct tally *tally)
{
    struct pass *pass = taking->pass;
    struct proven_block *block = &taking->block;
    struct scanner *scanner = pass->scanner;
    struct block_progress *progress = &pass->bookmark.progress;
    const struct block_observer observer = {taking, on_matched, .coin_found = on_coin_found};
    block->hash = chain_hash(scanner->chain, block->height);
    const size_t first = progress->next;
    bool is_done = false;
    if (first > 0 || widen(pass, block, tally)) {
        do
            is_done = ledger_take_block(scanner->ledger, block, &observer, progress);
        while (taking->is_repeat && !is_done);
        scanner->env->progress_ms = scanner->env->now.ms;
        if (tally->whole && scanner->env->keeps_witnesses)
            store_prove_witnesses(scanner->env->store, block->height, &block->hash, block->txs,
                                  first, progress->next);
    }
    pass->bookmark =
        (struct bookmark){*progress, taking->answers, count_changes(scanner->list), false};
    if (!is_done)
        env_again(scanner->env);
    else if (!tally->whole)
        scanner->counts.false_positives += progress->unwanted;
    return is_done;
}

static void note_unchecked(struct pass *pass, const struct groups *heard)
{
    struct scanner *scanner = pass->scanner;
    uint32_t height = pass->task.head;
    pass_leave_unchecked(pass, height, height, heard);
    if (take_turn_to_warn(scanner->env, &scanner->quorum_warned_ms))
        journal_warn(&scanner->ledger->journal, "below_quorum",
                     "only %u of %u peers answered for block %u, so a payment could be hidden; "
                     "such blocks are checked again when another peer appears",
                     heard->count, scanner->config.quorum, height);
}

static void advance(struct pass *pass, const struct tally *tally)
{
    struct scanner *scanner = pass->scanner;
    struct task *task = &pass->task;
    struct groups heard = tally->answered;
    /* A peer that was convicted just now is no witness. */
    for (const struct request *r = *pass_slot(pass, task->head); r; r = r->next_in_slot)
        if (r->supplier && r->supplier->convicted)
            groups_remove(&heard, r->supplier->group);
    bool proven = tally->whole || tally->content->vouched;
    bool matters = task->cohort || ledger_is_waiting(scanner->ledger);
    if (pass->role == ROLE_CHECK)
        unchecked_hear(&scanner->unchecked, task->head, &heard, proven);
    else if (matters && !proven && heard.count < scanner->config.quorum)
        note_unchecked(pass, &heard);
    if (task->cohort) {
        task->cohort->row.next = task->head + 1;
        task->cohort->changed = true;
    }
    if (pass->role == ROLE_LIVE)
        scanner->live_next = task->head + 1;
    scanner->changed = true;
    scanner->counts.blocks++;
    scanner->env->progress_ms = scanner->env->now.ms;
    pass_pop(pass);
}

/* Returns the work done, or 0 if the block is not done with. */
static size_t take_head(struct pass *pass, const struct tally *tally)
{
    const struct source_ops *reader = tally->whole ? pass->scanner->whole : pass->source;
    struct taking taking = {.pass = pass,
                            .block = {.height = pass->task.head,
                                      .at_tip = pass->role == ROLE_LIVE,
                                      .corroborated = tally->whole || tally->answered.count > 1},
                            .answers = digest_answers(pass)};
    struct proven_block *block = &taking.block;
    taking.is_repeat = rewind_if_outdated(pass, taking.answers);
    bool taken = !reader->read || reader->read(pass, tally, block);
    if (taken && tally->whole && pass->source->judge_block && pass->bookmark.progress.next == 0)
        pass->source->judge_block(pass, tally, block);
    /* A check mends the stored proofs even of items that are off by now. */
    if (taken && (block->count > 0 || (block->tx_count > 0 && pass->role == ROLE_CHECK)))
        taken = enter(&taking, tally);
    if (taken && pass->source->on_taken)
        pass->source->on_taken(pass, tally);
    if (!tally->whole) {
        free((void *)block->txs);
        free((void *)block->paths);
    }
    if (taken)
        advance(pass, tally);
    return taken ? 1 + block->count + MATCH_WORK * taking.matches : 0;
}

void pass_take(struct pass *pass, uint32_t pause)
{
    uint32_t stop = MIN_OF(pause, pass->task.limit);
    int64_t first_event = store_next_event(pass->scanner->env->store);
    size_t work = 0;
    for (size_t done = 1; done > 0 && work < STEP_WORK && pass->task.head < MIN_OF(stop, pass->end);
         work += done) {
        struct tally tally = pass_tally(pass, pass->task.head);
        done = is_ready(pass, &tally) ? take_head(pass, &tally) : 0;
    }
    if (pass->task.head + BULK_BLOCKS < pass->task.limit)
        pass->scanner->bulk_events += store_next_event(pass->scanner->env->store) - first_event;
    /* The plan may have to change. */
    if (work >= STEP_WORK || (work > 0 && pass->task.head >= stop))
        env_again(pass->scanner->env);
}
