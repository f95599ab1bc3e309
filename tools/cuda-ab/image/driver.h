/* Picks the driver's libraries, modules and firmware, and refuses any that do not match. */
#pragma once

#include "base/error.h"
#include "image/order.h"

/* Finds the driver's version, which all the rest is held against. */
bool driver_place_libraries(struct parts *parts, const GPtrArray *driver, GError **error);

/* With their firmware. Builds them if none that was given suits the kernel. */
bool driver_place_modules(const struct order *order, struct parts *parts, const GPtrArray *driver,
                          GError **error);
