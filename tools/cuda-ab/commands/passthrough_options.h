/* The options of `cuda-ab run` that are about real cards. */
#pragma once

#include "base/error.h"
#include "sides/request.h"

extern const GOptionEntry passthrough_options[];

/* Before parsing, and after it. */
void passthrough_options_reset(void);
bool passthrough_options_take(struct request *request, GError **error);
