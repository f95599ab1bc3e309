/* Each command gets its own name as argv[0], and returns the exit code. */
#pragma once

#include "base/error.h"

int command_run(char **argv);
int command_diff(char **argv);
int command_doctor(char **argv);
int command_explain(char **argv);
int command_report(char **argv);
int command_nightly(char **argv);
int command_image(char **argv);
int command_list(char **argv);
int command_clean(char **argv);

struct usage {
    const char *operands;
    const char *summary;
    const char *examples;
    const GOptionEntry *options;
    const GOptionEntry *more_options;
    unsigned least, most; /* operands */
};

/* Returns the operands. Prints the help and exits if that is what was asked for. */
GStrv parse_command_line(const struct usage *usage, char **argv, GError **error);
