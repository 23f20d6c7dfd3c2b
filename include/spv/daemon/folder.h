/* The folder of one network's state, which one daemon holds at a time. */
#pragma once

#include "spv/base/error.h"

/* Makes the folder and its parents, locks it, and closes it to other users. Returns a descriptor
 * that holds the lock until it is closed, or -1. */
int folder_claim(const char *path, struct error *error);
