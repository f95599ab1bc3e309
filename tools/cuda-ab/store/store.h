/* Saves a run as a folder that appears whole or not at all, and never replaces another. */
#pragma once

#include "compare/result.h"

/* Refuses before the run a folder that could not be used after it. */
bool store_check(const char *folder, GError **error);

/* With no folder, a new one under runs_path(). Sets the result's saved_in. */
bool store_save(Result *result, const char *folder, GError **error);
