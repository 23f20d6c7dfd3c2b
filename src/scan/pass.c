#include "pass.h"

#include <assert.h>
#include <stdlib.h>

/* Before any coin is found, a wallet is taken to have one this often. */
enum { FIRST_COIN_GAP = 256 };

static void hold(struct pass *pass, struct cohort *cohort)
{
    struct cohort *held = pass->task.cohort;
    if (held) {
        held->held = false;
        held->needs = pass->scanner->list->growth;
    }
    pass->task.cohort = cohort;
    pass->bookmark.is_outdated = true;
    if (cohort)
        cohort->held = true;
}

void pass_assign(struct pass *pass, const struct task *task)
{
    struct scanner *scanner = pass->scanner;
    const struct source_ops *source = scanner->sources[task->choice.source];
    bool goes_on = source == pass->source && task->head == pass->task.head &&
                   (!task->cohort || task->cohort == pass->task.cohort);
    assert(!task->cohort || task->cohort->row.next == task->head);
    if (task->cohort != pass->task.cohort)
        hold(pass, task->cohort);
    while (!goes_on && pass->task.head < pass->end)
        pass_pop(pass);
    pass->task = *task;
    pass->source = source;
    if (goes_on)
        return;
    if (!pass->slots)
        pass->slots = xcalloc(PASS_SLOTS, sizeof *pass->slots);
    pass->serial++;
    pass->end = pass->swept = task->head;
    pass->needs.ledger = scanner->ledger;
    pass->needs.start = scanner->list->growth;
    pass->needs.found.count = 0;
    pass->coins = (struct rhythm){task->head, FIRST_COIN_GAP};
    pass->window_moves = (struct rhythm){task->head, 1};
    pass->motion = (struct window_motion){0};
    env_again(scanner->env); /* a cohort that it let go may be for another pass */
}

void pass_clear(struct pass *pass)
{
    pass_assign(pass, &(struct task){0});
    free(pass->slots);
    free(pass->needs.found.at);
}

void pass_join(struct pass *pass, struct cohort *cohort)
{
    struct cohort *held = pass->task.cohort;
    assert(cohort->row.next == pass->task.head && !cohort->held);
    needs_raise(&pass->needs, cohort->needs);
    hold(pass, held ? watchlist_merge(pass->scanner->list, held, cohort) : cohort);
}

bool pass_holds(const struct pass *pass, struct growth wanted)
{
    for (uint32_t height = pass->task.head; height < pass->end; height++)
        for (const struct request *r = *pass_slot(pass, height); r; r = r->next_in_slot)
            if (!r->renewable && !growth_holds(r->scope.held, wanted))
                return false;
    return true;
}

bool pass_has_member(const struct pass *pass, uint32_t item)
{
    return pass->task.cohort && watchlist_cohort_of(pass->scanner->list, item) == pass->task.cohort;
}

void pass_attach(struct pass *pass, struct request *request)
{
    assert(request->height - pass->task.head < PASS_SLOTS);
    struct request **link = pass_slot(pass, request->height);
    while (*link) { /* a peer that keeps refusing must not fill the slot */
        struct request *old = *link;
        if (old->state == STATE_REFUSED) {
            *link = old->next_in_slot;
            request_release(old);
        } else {
            link = &old->next_in_slot;
        }
    }
    *link = request;
    pass->bookmark.is_outdated |= request->height == pass->task.head;
    request->holders++;
    pass->end = MAX_OF(pass->end, request->height + 1);
}

void pass_empty_slot(struct pass *pass, uint32_t height)
{
    for (struct request **slot = pass_slot(pass, height), *request; (request = *slot);) {
        *slot = request->next_in_slot;
        request_release(request);
    }
}

void pass_pop(struct pass *pass)
{
    pass_empty_slot(pass, pass->task.head++);
    pass->bookmark = (struct bookmark){0};
    pass->end = MAX_OF(pass->end, pass->task.head);
}

void pass_leave_unchecked(struct pass *pass, uint32_t first, uint32_t last,
                          const struct groups *heard)
{
    struct scanner *scanner = pass->scanner;
    unchecked_add(&scanner->unchecked,
                  &(struct unchecked_range){first, last, scanner->config.quorum, false, *heard});
    if (pass->role == ROLE_LIVE && ledger_is_waiting(scanner->ledger))
        scanner->conflicts_from = MIN_OF(scanner->conflicts_from, first);
}

bool pass_skips(const struct pass *pass, uint32_t height)
{
    enum { CONFLICT_BLOCKS = 4032 }; /* twice a pending transaction's life, and well under 10 GB */
    const struct scanner *scanner = pass->scanner;
    const struct ledger *ledger = scanner->ledger;
    bool is_blind = pass->source->hides_conflicts ? ledger_is_waiting(ledger)
                                                  : ledger->onlooker.needs_whole_blocks;
    bool may_conflict = height >= scanner->live_next ||
                        (pass->role == ROLE_CHECK && height >= scanner->conflicts_from);
    return pass->source->proves ||
           (is_blind && may_conflict && height + CONFLICT_BLOCKS > chain_height(scanner->chain));
}

/* A whole block proves itself, whoever sent it. */
static bool is_credible(const struct request *request)
{
    return request->state != STATE_REFUSED &&
           (request->kind == KIND_WHOLE || !request->supplier || !request->supplier->convicted);
}

bool request_counts(const struct pass *pass, const struct request *request)
{
    return is_credible(request) && covers(&request->scope, &pass->needs);
}

static bool is_disputed(const struct request *request)
{
    const struct hash *digest = NULL;
    for (; request; request = request->next_in_slot) {
        if (request->state != STATE_ANSWERED || request->kind == KIND_WHOLE || !request->supplier ||
            !is_credible(request))
            continue;
        if (digest && !hash_equal(digest, &request->digest))
            return true;
        digest = &request->digest;
    }
    return false;
}

static void count(struct tally *tally, struct request *request, bool answered)
{
    if (request->kind == KIND_WHOLE) {
        tally->whole = answered ? request : tally->whole;
        tally->whole_expected = true;
        return;
    }
    if (request->kind == KIND_CONTENT) {
        bool better = !tally->content || request->vouched;
        tally->content = answered && better ? request : tally->content;
        tally->content_expected = true;
    }
    tally->vouched_expected |= request->vouched;
    tally->needs_whole |= answered && request->suspect;
    if (request->supplier)
        groups_add(&tally->expected, request->supplier->group);
    if (request->supplier && answered) {
        groups_add(&tally->answered, request->supplier->group);
        tally->prompt |= request->supplier->pace.health == HEALTH_GOOD;
    }
}

struct tally pass_tally(const struct pass *pass, uint32_t height)
{
    struct request *first = *pass_slot(pass, height);
    struct tally tally = {.disputed = is_disputed(first)};
    tally.needs_whole = tally.disputed || pass_skips(pass, height);
    for (struct request *request = first; request; request = request->next_in_slot) {
        /* To tell who lied, each side must show what its digest stands for. */
        if (!is_credible(request) || (tally.disputed && request->kind == KIND_DIGEST))
            continue;
        bool covering = covers(&request->scope, &pass->needs);
        bool answered = request->state == STATE_ANSWERED;
        if ((covering || request->renewable) && (answered || request_is_expected(request)))
            count(&tally, request, answered && covering);
    }
    return tally;
}

bool pass_can_use(const struct pass *pass, const struct supplier *supplier)
{
    /* The check asks a full quorum, so that a liar shows. Short of that, it needs a new voice. */
    const struct groups *heard = &pass->task.heard;
    bool heard_enough = !pass->source->proves && pass->scanner->config.quorum <= heard->count &&
                        groups_hold(heard, supplier->group);
    return !heard_enough && peer_offers(supplier->peer, pass->source->services) &&
           (pass->task.desperate || !supplier_hangs_up(supplier, pass->source->id));
}
