/* The word lists of seed phrases: BIP39, Electrum and SLIP39. */
#pragma once

#include "spv/base/text.h"

/* A bit for each list that has the word or, where four letters name a word, that has one that
 * starts so. Case, accents and Unicode's normal forms make no difference. Safe on any thread. */
unsigned lists_with_word(struct text word);
