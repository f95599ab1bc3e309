/* The kernel that the appliance boots. */
#pragma once

#include "base/error.h"

/*
 * The running kernel, since the host's NVIDIA modules are built for it. Where that cannot be read,
 * as in a container, the newest that can.
 */
bool kernel_find(char **release, char **image, char **module_directory, GError **error);

/* Writes the form that boots soonest: uncompressed, if it has an entry point that QEMU can use. */
bool kernel_prepare(const char *image, const char *destination, GError **error);
