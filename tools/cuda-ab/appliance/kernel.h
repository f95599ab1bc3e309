/* The kernel that the appliance boots. */
#pragma once

#include "base/error.h"

/*
 * The release that is wanted. If that is NULL, the running kernel, since the host's NVIDIA modules
 * are built for it. Where that cannot be read, as in a container, the newest that can.
 */
bool kernel_find(const char *wanted, char **release, char **image, char **module_directory,
                 GError **error);

/* The release that a kernel image says it is, or NULL if it is no bzImage. */
char *kernel_release_of(const char *image);

/* Writes the form that boots soonest: uncompressed, if it has an entry point that QEMU can use. */
bool kernel_prepare(const char *image, const char *destination, GError **error);
