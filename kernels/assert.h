#pragma once

#include "kernels/kernel.h"

struct trap_args {
    int64_t limit;
};

DECLARE_KERNEL(trap_from_limit, struct trap_args);
