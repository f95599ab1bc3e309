/* glibc and the NVIDIA driver's libraries: the very files that a probe on the host would load. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

/*
 * With a directory, the driver's libraries are those in it, and none of the host's. driver_version
 * becomes NULL if there is no libcuda.
 */
bool libraries_add(GPtrArray *items, const char *directory, char **driver_version,
                   struct deadline deadline, GError **error);

/* The host's libraries that a program needs. */
bool libraries_add_needed(GPtrArray *items, const char *program, struct deadline deadline,
                          GError **error);
