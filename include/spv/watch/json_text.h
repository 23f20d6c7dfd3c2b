/* Compact JSON written straight into a buffer, for events and long answers, where a tree of values
 * would cost more than all the rest. Each call adds the comma that it needs. `key` is plain ASCII,
 * or NULL outside an object. */
#pragma once

#include "spv/bitcoin/network.h"
#include "spv/bitcoin/tx.h"

/* `bracket` is '{' or '['. Close it with buf_put_u8(). */
void text_open(struct buf *out, const char *key, char bracket);
void text_integer(struct buf *out, const char *key, int64_t number);
void text_bool(struct buf *out, const char *key, bool value);
/* `string` is valid UTF-8. NULL adds nothing. */
void text_string(struct buf *out, const char *key, const char *string);
/* `json` is a whole value, such as "null". */
void text_raw(struct buf *out, const char *key, const char *json);
void text_hex(struct buf *out, const char *key, struct span bytes);
void text_hash(struct buf *out, const char *key, const struct hash *hash);
/* Adds nothing for a script without an address. */
void text_address(struct buf *out, const char *key, struct span script,
                  const struct network *network);
