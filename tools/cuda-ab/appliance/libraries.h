/* glibc and the NVIDIA driver's libraries: the very files that a probe on the host would load. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

/* driver_version becomes NULL on a host with no libcuda. */
bool libraries_add(GPtrArray *items, char **driver_version, struct deadline deadline,
                   GError **error);
