#pragma once

#include "kernels/kernel.h"

#define PATTERN_THREADS 256

/*
 * The 64-bit word at index i holds start + i * step. With an odd step no two words are alike, so
 * two addresses that lead to one cell cannot both be right.
 */
struct pattern {
    uint64_t start;
    uint64_t step;
};

/* Memory is swept 16 bytes at a time, which it takes to reach its full rate. */
struct __attribute__((aligned(16))) word_pair {
    uint64_t words[2];
};

/* Starts as zeros. The arrays have a slot for each thread of a block, to spread the atomics. */
struct pattern_tally {
    unsigned long long lowest_inverted[PATTERN_THREADS]; /* ~index of a wrong word, or 0 */
    unsigned long long sums[PATTERN_THREADS];            /* of all words read */
    unsigned long long wrong_words;
    unsigned long long wrong_bits;
};

struct pattern_args {
    struct word_pair *pairs;
    int64_t count;
    struct pattern pattern;
    struct pattern_tally *tally; /* for check_pattern */
};

DECLARE_KERNEL(fill_pattern, struct pattern_args);
DECLARE_KERNEL(check_pattern, struct pattern_args);
