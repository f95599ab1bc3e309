#include "kernels/bounds.h"

KERNEL(search_ends, struct search_args)
{
    const int64_t matrix = GLOBAL_INDEX;
    int64_t low = 0;
    int64_t high = args.index_count - 1;

    if (matrix >= args.matrices)
        return;
    while (low <= high) {
        const int64_t middle = (low + high) >> 1;

        if (args.indices[middle] <= matrix)
            low = middle + 1;
        else
            high = middle - 1;
    }
    args.ends[matrix] = low;
}

/* The planted bug: the middle is loaded before the range is known to hold one. */
KERNEL(search_ends_reading_early, struct search_args)
{
    /* volatile, or the compiler moves the load below the test and so repairs the bug. */
    const volatile int64_t *indices = args.indices;
    const int64_t matrix = GLOBAL_INDEX;
    int64_t low = 0;
    int64_t high = args.index_count - 1;
    int64_t middle = high >> 1;

    if (matrix >= args.matrices)
        return;
    for (int64_t value = indices[middle]; low <= high; value = indices[middle]) {
        if (value <= matrix)
            low = middle + 1;
        else
            high = middle - 1;
        middle = (low + high) >> 1;
    }
    args.ends[matrix] = low;
}
