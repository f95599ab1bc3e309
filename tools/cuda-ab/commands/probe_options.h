/* The options of `run` that only some probes take. */
#pragma once

#include "base/error.h"
#include "sides/request.h"

#define DURATION_UNSET (-G_MAXDOUBLE)

// clang-format off
#define PROBE_OPTIONS(request)                                                                     \
    {"duration", 0, 0, G_OPTION_ARG_DOUBLE, &(request)->duration_s,                                \
     "How long the burn of level full lasts (default 30)", "SECONDS"},                             \
    {"sanitize", 0, 0, G_OPTION_ARG_NONE, &(request)->sanitize,                                    \
     "Run the kernels under compute-sanitizer too", NULL}
// clang-format on

/* Settles the duration, which is 0 if there is no burn. Call it once the probes are known. */
bool probe_options_take(struct request *request, GError **error);
