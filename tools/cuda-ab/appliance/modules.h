/* Kernel modules for the appliance, with what they depend on, and a list in loading order. */
#pragma once

#include "base/error.h"

bool modules_add_boot(GPtrArray *items, const char *module_directory, GError **error);

/* Adds the firmware too. Returns whether this kernel has the driver that CUDA needs. */
bool modules_add_nvidia(GPtrArray *items, const char *module_directory);
