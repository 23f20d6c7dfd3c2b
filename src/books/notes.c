#include "notes.h"

#include <stdlib.h>

enum rank { HIDDEN, ANOTHER_WALLETS, NO_WALLETS, OWN };

struct choice {
    struct walk *walk;
    bool is_own;
    enum rank best;
};

static enum rank rank_of(const struct choice *choice, uint32_t wallet)
{
    const struct walk *walk = choice->walk;
    if (wallet == walk->wallet)
        return OWN;
    if (wallet == NO_WALLET)
        return !walk->is_confined || choice->is_own ? NO_WALLETS : HIDDEN;
    return walk->is_confined ? HIDDEN : ANOTHER_WALLETS;
}

static void consider(void *context, const struct note *note, uint32_t wallet)
{
    struct choice *choice = context;
    const enum rank rank = rank_of(choice, wallet);
    if (!note->label || !note->label[0] || rank <= choice->best)
        return;
    choice->best = rank;
    free(choice->walk->note);
    choice->walk->note = xstrdup(note->label);
}

static enum rank choose(struct walk *walk, enum note_kind kind, struct span subject, bool is_own)
{
    struct choice choice = {walk, is_own, HIDDEN};
    if (walk->has_notes)
        store_each_note_on(walk->answer.store, kind, subject, consider, &choice);
    return choice.best;
}

static const char *note_on(struct walk *walk, enum note_kind kind, struct span subject, bool is_own)
{
    return choose(walk, kind, subject, is_own) == HIDDEN ? NULL : walk->note;
}

bool note_is_exported(struct walk *walk, enum note_kind kind, struct span subject, bool is_own)
{
    return choose(walk, kind, subject, is_own) >
           (walk->wallet == NO_WALLET ? HIDDEN : ANOTHER_WALLETS);
}

const char *note_on_tx(struct walk *walk)
{
    return walk->has_notes ? note_on(walk, NOTE_TX, span_of(walk_tx(walk)->txid.b, HASH_SIZE),
                                     !walk->hides_a_wallet)
                           : NULL;
}

static const char *note_at(struct walk *walk, enum note_kind kind, uint32_t n, bool is_own)
{
    if (!walk->has_notes)
        return NULL;
    const struct outpoint place = outpoint_of(&walk_tx(walk)->txid, n);
    return note_on(walk, kind, span_of(place.b, OUTPOINT_SIZE), is_own);
}

const char *note_on_output(struct walk *walk, uint32_t n, struct span script, bool is_own)
{
    const char *note = note_at(walk, NOTE_OUTPUT, n, is_own);
    return note ? note : note_on(walk, NOTE_ADDRESS, script, is_own);
}

const char *note_on_entry(struct walk *walk, const struct match_row *entry)
{
    if (entry->kind == MATCH_RECEIVE)
        return note_on_output(walk, entry->n, entry->bytes, true);
    return entry->kind == MATCH_SPEND ? note_at(walk, NOTE_INPUT, entry->n, true) : NULL;
}

const char *note_on_row(struct walk *walk)
{
    const char *note = note_on_tx(walk);
    for (size_t i = 0; !note && i < walk->entries.count; i++)
        note = note_on_entry(walk, &walk->entries.at[i]);
    return note;
}
