/* The values that wallets' JSON exports are made of. */
#pragma once

#include "formats.h"

#include <jansson.h>

/* Adds what one top-level value or array element names. `*passed_over` is set for a valid BIP329
 * record that names nothing to watch. */
bool read_json_record(struct import *import, json_t *record, bool *passed_over);
