/* Finds a probe's own lines in whatever a terminal, a console or a log made of them. */
#pragma once

#include "base/error.h"

#define EXTRACT_MAX_BYTES ((size_t)64 << 20)

/*
 * Returns the lines as the probe printed them, less trailing spaces. Each RESULT is followed by the
 * rows of its picture. Fails if there are no such lines, or if they are not those of a single run.
 */
GPtrArray *extract_lines(const char *data, size_t size, GError **error);
