/* The folder of one network's state, which one daemon holds at a time. */
#pragma once

#include "spv/base/error.h"

#define DATABASE_NAME "spvd.db"

/* Makes the folder and its parents, and closes it to other users. */
bool folder_make(const char *path, struct error *error);
/* Returns a descriptor that holds the lock until it is closed, or -1. */
int folder_lock(const char *path, struct error *error);
