#include "kernels/smiley.h"

KERNEL(vadd, struct vadd_args)
{
    const int64_t i = GLOBAL_INDEX;

    if (i < args.n)
        args.c[i] = args.a[i] + args.b[i];
}
