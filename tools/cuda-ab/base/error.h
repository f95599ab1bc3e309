/* Errors are GErrors whose code is the exit code that they call for. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#include "agent/common/exit_code.h"

#define CUDA_AB_ERROR g_quark_from_static_string("cuda-ab")

/* Both are false, so that a caller can return them. */
#define fail(error, code, ...) (g_set_error(error, CUDA_AB_ERROR, code, __VA_ARGS__), false)
#define fail_errno(error, format, ...)                                                             \
    fail(error, EXIT_UNJUDGED, format ": %s", __VA_ARGS__, g_strerror(errno))

/* A library's own error means that nothing could be judged. */
static inline enum exit_code error_exit_code(const GError *error)
{
    return error->domain == CUDA_AB_ERROR ? (enum exit_code)error->code : EXIT_UNJUDGED;
}
