/* The user's file of rules: tolerances for our fields, and rules for those of their own programs.
 */
#pragma once

#include "base/error.h"
#include "lines/schema.h"

struct config_rule {
    char *name; /* "PINNED.h2d_gbps" */
    char *text; /* "rate 0.7" */
    struct field_kind field;
    bool used;
};

#define CONFIG_OPTION(path)                                                                        \
    {                                                                                              \
        "config", 0, 0, G_OPTION_ARG_FILENAME, path, "Take rules and tolerances from this file",   \
            "FILE"                                                                                 \
    }

/* For the rest of this process. A NULL path loads nothing. */
bool config_load(const char *path, GError **error);

/* Every struct config_rule, or NULL if there is no file. */
const GPtrArray *config_rules(void);

/* One of our fields, with the user's rule if there is one. A known answer cannot be overruled. */
struct field_kind config_for_ours(const struct line_kind *line, const char *key);

/* A field that one of the user's programs printed. */
struct field_kind config_for_theirs(const char *tag, const char *key);
