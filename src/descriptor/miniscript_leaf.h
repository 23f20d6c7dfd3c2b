#pragma once

#include "miniscript_type.h"
#include "parser.h"

/* Reads and emits a fragment that has no miniscript among its arguments. */
bool parse_miniscript_leaf(struct parser *parser, struct type *type);
