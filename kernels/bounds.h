#pragma once

#include "kernels/kernel.h"

/* ends[m] becomes the position just past the last of the sorted indices that is at most m. */
struct search_args {
    const int64_t *indices;
    int64_t index_count;
    int64_t *ends;
    int64_t matrices;
};

DECLARE_KERNEL(search_ends, struct search_args);
DECLARE_KERNEL(search_ends_reading_early, struct search_args);
