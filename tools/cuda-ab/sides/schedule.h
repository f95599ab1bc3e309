/* Runs the sides: side by side where they share no GPU, and else in turn. */
#pragma once

#include "report/report.h"

/* Whichever finishes first, the report hears all of A's lines before any of B's. */
void schedule_run(struct side sides[], Result *result, const struct report *report,
                  struct deadline deadline);
