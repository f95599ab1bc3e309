/* A against B, field by field. */
#pragma once

#include "compare/result.h"

/* For each GPU of A, the index of its partner in B, or NO_GPU. The caller frees it. */
int *pair_gpus(const Output *a, const Output *b);

void compare_sides(Result *result);
