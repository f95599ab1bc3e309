/* Builds nvidia.ko and nvidia-uvm.ko from a copy of the driver's module sources. */
#pragma once

#include "base/error.h"
#include "image/order.h"

/* The folder of the kind of sources that was asked for, or NULL. */
char *compile_find_sources(const struct order *order, const GPtrArray *driver);

/* Returns the folder that holds the two modules. */
char *compile_modules(const struct order *order, const struct parts *parts, const char *sources,
                      GError **error);
