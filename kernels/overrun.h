#pragma once

#include "kernels/kernel.h"

struct square_args {
    const float *in;
    float *out;
    int64_t n;
};

DECLARE_KERNEL(square, struct square_args);
DECLARE_KERNEL(square_past_end, struct square_args);
