/* Judges and compares the EXEC lines, which sides/programs.c makes of the user's own programs. */
#pragma once

#include "compare/result.h"

/* Whether one of them did not pass, which programs_judge() will report. */
bool programs_explain_failure(const Output *output);

/* Also says which of the user's rules were applied, and which matched nothing. */
void programs_judge(Result *result);
