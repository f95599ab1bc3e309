/* A file of names that a person keeps: one a line, with # for comments. */
#pragma once

#include "base/error.h"

/* In any editor's encoding and line ends. Each name comes once, in the file's order. */
GStrv list_read(const char *path, GError **error);
