#include "kernels/overrun.h"

KERNEL(square, struct square_args)
{
    const int64_t i = GLOBAL_INDEX;

    if (i < args.n)
        args.out[i] = args.in[i] * args.in[i];
}

/* The planted bug lands in the allocator's padding, where only a sanitizer sees it. */
KERNEL(square_past_end, struct square_args)
{
    const int64_t i = GLOBAL_INDEX;

    if (i < args.n)
        args.out[i] = args.in[i] * args.in[i];
    if (i == 0)
        args.out[args.n] = 0;
}
