/* Reads a run.json. Safe to call from several threads. */
#pragma once

#include "base/json.h"

/* With a format that we know, an exit code and its sides. */
Json *store_load(const char *path, GError **error);

/*
 * Everything but `sides`, which is most of the file and is written last. It may hold them all the
 * same. Damage among the sides goes unnoticed, unless the file is cut short.
 */
Json *store_load_head(const char *path, GError **error);
