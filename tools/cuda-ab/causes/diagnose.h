/* Names the causes of a run, whether it has just ended or was saved. */
#pragma once

#include "causes/evidence.h"
#include "compare/result.h"

/* After judge(). It leaves a run that passed alone. */
void diagnose(Result *result);

/* The path is a saved run's folder or its run.json. */
bool is_saved_run(const char *path);

bool diagnose_read_saved(Evidence *evidence, const char *path, enum exit_code *verdict,
                         GError **error);

/* Says so, if a failure has been given no cause. */
void diagnose_unknown(Result *result);
