/* The command line of `cuda-ab run`, checked. */
#pragma once

#include "report/destination.h"
#include "sides/request.h"

typedef struct run_options {
    struct request request;
    GStrv sides;
    char *out;
    char *label;
    Destination destination;
} RunOptions;

bool run_options_parse(RunOptions *options, char **argv, GError **error);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)
