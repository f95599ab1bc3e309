/* An agent answers early in a boot, when the driver and Fabric Manager may not have started yet. */
#pragma once

#include "sides/side.h"

/* Waits, on a side that has just booted a whole system, for the units that CUDA depends on. */
bool settle(struct side *side, struct deadline deadline, GError **error);
