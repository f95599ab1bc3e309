/* What a run ran on, so that a fleet report can say what changed. */
#pragma once

#include "compare/result.h"

/* After the sides have run. */
void versions_record(Result *result);
