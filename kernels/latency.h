#pragma once

#include "kernels/kernel.h"

/* For one thread. */
struct linger_args {
    uint64_t nanoseconds;
    uint32_t *launches; /* counts them */
};

DECLARE_KERNEL(linger, struct linger_args);
