/* Shared by the files of the bitcoin layer's test program. */
#pragma once

#include "spv/base/alloc.h"
#include "spv/base/rng.h"
#include "spv/bitcoin/tx.h"
#include "support/forge.h"
#include "unit/unit.h"

#include <jansson.h>
#include <stdlib.h>

void add_block_cases(Suite *suite);
void add_bloom_cases(Suite *suite);
void add_gcs_cases(Suite *suite);
void add_hash_cases(Suite *suite);
void add_merkle_cases(Suite *suite);
void add_network_cases(Suite *suite);
void add_script_cases(Suite *suite);
void add_tx_cases(Suite *suite);
void add_work_cases(Suite *suite);

/* The caller releases it. */
json_t *data_json(const char *name);
void assert_hex(struct span bytes, const char *expected);
struct header header_with_root(struct hash root);
/* A transaction with one input and one output. Scripts and the witness stack are in hex; an empty
 * stack gives the old form. The caller clears it. */
struct buf simple_tx(struct outpoint spent, const char *input_script, const char *output_script,
                     const char *stack);
struct tx parsed_tx(const struct buf *bytes);
