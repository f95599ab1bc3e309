/* The two halves of `cuda-ab run`, for `nightly` to put its own steps around. */
#pragma once

#include "commands/run_options.h"

/* Runs the sides and judges them. False if it was refused, and then nothing has run. */
bool run_perform(const RunOptions *options, Result *result, GError **error);

/* Saves the run: as the folder, or with NULL under runs_path(). */
void run_save(Result *result, const char *folder);
