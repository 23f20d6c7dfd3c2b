/* The imported labels, as far as the asker of a walk may see them. */
#pragma once

#include "spv/store/notes.h"
#include "walk.h"

/* Whether the walk's `labels` have a note with a label on it. */
bool note_is_exported(struct walk *walk, enum note_kind kind, struct span subject, bool is_own);

/* These are about the transaction in hand. Each gives a label or NULL, which is good until the next
 * call. The wallet's own note comes first. A confined asker gets no other, but for one of no wallet
 * on what `is_own`: its wallet's alone. */
const char *note_on_tx(struct walk *walk);
/* That on an output, or else on its address. */
const char *note_on_output(struct walk *walk, uint32_t n, struct span script, bool is_own);
/* That on an entry's output, address or input. */
const char *note_on_entry(struct walk *walk, const struct match_row *entry);
/* The transaction's, or else the first entry's that has one. */
const char *note_on_row(struct walk *walk);
