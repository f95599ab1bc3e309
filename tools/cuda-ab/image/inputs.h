/*
 * The files in what the user gave: folders, packages, tarballs, NVIDIA's .run. Each packaging puts
 * them somewhere else, so they are found by name and by content, never by their place.
 */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

/* Returns every regular file's path. What has to be unpacked goes under the scratch folder. */
GPtrArray *inputs_open(GStrv paths, const char *scratch, struct deadline deadline, GError **error);

/* Those whose paths match, as in g_pattern_match_simple(). It borrows the strings. */
GPtrArray *inputs_matching(const GPtrArray *inputs, const char *pattern);

/* The first of them, or NULL. */
const char *inputs_first(const GPtrArray *inputs, const char *pattern);

/* Makes a link to an input, and the folders that lead to it. */
bool inputs_link(const char *input, const char *folder, const char *name, GError **error);
