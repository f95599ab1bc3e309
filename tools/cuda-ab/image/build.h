/* From a driver and a kernel, in whatever packaging, to one file. */
#pragma once

#include "base/error.h"
#include "image/order.h"

/* The file appears whole or not at all, and never replaces another. */
bool image_build(const struct order *order, GError **error);
