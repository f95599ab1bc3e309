/* Kernel modules for the appliance, with what they depend on, and a list in loading order. */
#pragma once

#include "base/error.h"

bool modules_add_boot(GPtrArray *items, const char *module_directory, GError **error);

/* Adds the firmware under root too. Returns whether this kernel has the driver that CUDA needs. */
bool modules_add_nvidia(GPtrArray *items, const char *module_directory, const char *root);

/* Every value that a module's file gives for a key of modinfo. None if it is no module. */
GStrv module_values(const char *path, const char *key);
