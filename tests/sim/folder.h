/* A temporary data folder, for the filters that the engine keeps outside its store. */
#pragma once

#include "sim/dice.h"

/* Gives its path. */
char *folder_create(void);
/* Also frees the path, which may be NULL. */
void folder_destroy(char *path);
/* Overwrites a byte of each file, or cuts it short. */
void folder_damage(const char *path, struct rng *rng);
