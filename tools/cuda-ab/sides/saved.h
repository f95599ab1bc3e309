/* A side that ran earlier: a probe's saved output, or a saved run, which stands for its last side.
 */
#pragma once

#include "compare/result.h"

/* The side's name is the path; "-" is standard input. */
bool saved_load(struct side_result *side, GError **error);
