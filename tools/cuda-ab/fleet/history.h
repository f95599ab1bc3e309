/* A host against its own past. Each sets the host's `since` and `changes` if it finds a turn. */
#pragma once

#include "fleet/fleet.h"

/* For a host whose newest run is bad: when it stopped passing. */
void history_find_failure(struct host *host);

/* Adds to the host's `slow` each rate that fell below its card's usual, and stayed there. */
void history_find_slowdowns(struct host *host);

/* Returns how many GPUs the host had on its bus if it now has fewer, and otherwise 0. */
unsigned history_find_lost_gpus(struct host *host);
