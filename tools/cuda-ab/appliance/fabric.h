/* Fabric Manager, without which CUDA does not start on a board with NVSwitches. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

/* Fails if it is not of the driver's version, since it would refuse to work with that driver. */
bool fabric_add(GPtrArray *items, const char *program, const char *data_directory,
                const char *driver_version, struct deadline deadline, GError **error);
