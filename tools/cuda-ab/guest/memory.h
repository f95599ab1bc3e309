/* A guest with a card has all of its memory pinned, and the OOM killer would pick a tenant. */
#pragma once

#include "base/error.h"

/* EXIT_INCOMPLETE if the host cannot spare so much. */
bool memory_check(double needed_mib, GError **error);
