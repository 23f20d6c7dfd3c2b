/* The two halves of a seed. */
#pragma once

#include "sim/sim.h"

/* Random trade, blocks, reorgs, commands, restarts and outages. */
void history_play(struct sim *sim);

/* If the engine says that a full quorum has checked the best chain, holds it to that. */
void verdict_spot_check(struct sim *sim);
/* Calms the network, gives the engine time to catch up, and checks where it ends. */
void verdict_reach(struct sim *sim);
