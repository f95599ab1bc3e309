#pragma once

#include "kernels/kernel.h"

struct vadd_args {
    const float *a;
    const float *b;
    float *c;
    int64_t n;
};

DECLARE_KERNEL(vadd, struct vadd_args);
