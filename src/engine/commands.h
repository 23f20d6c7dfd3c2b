/* What the commands of control.h share. */
#pragma once

#include "parts.h"

bool commit_or_fail(struct engine *engine, struct error *error);
/* The same at a command's end, after all that follows from items going on or off. */
bool commit_command(struct engine *engine, struct error *error);
bool is_configured(const struct engine *engine, uint32_t id);
/* The configured items are no longer just what was read: see engine_note_inputs(). */
void forget_inputs(struct engine *engine);
