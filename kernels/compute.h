#pragma once

#include "kernels/kernel.h"

#define COMPUTE_THREADS 128
#define CHAINS 4 /* independent ones in each thread, to keep the pipelines full */
#define TILE 16
#define TILE_SHARE (TILE * TILE / 32) /* the elements that each thread of a warp holds */
#define FIRST_WITH_TILES 70           /* compute capability 7.0 */

/* Chain c of thread t starts from 1 + t * CHAINS + c, and each step is x = x * factor + addend. */
#define INTEGER_FACTOR 0x2c9277b5U
#define INTEGER_ADDEND 0xac564b05U
#define REAL_FACTOR 1.0137035999084
#define REAL_ADDEND 0.5772156649015329

/* Chain c adds left[c / 2] times right[c % 2] to zeros at each step, and must end at sums[c]. */
struct __attribute__((aligned(32))) tiles {
    uint16_t left[2][TILE * TILE];
    uint16_t right[2][TILE * TILE];
    float sums[CHAINS][TILE * TILE];
};

/*
 * Every round does the same steps, so that the host has to work out only one. A thread's result is
 * the sum over its rounds of the bits that its chains end in or, for the tensor cores, of how many
 * of its elements were right.
 */
struct compute_args {
    uint64_t *results; /* one for each thread */
    uint32_t *sms;     /* where each block ran */
    const struct tiles *tiles;
    uint32_t rounds;
    uint32_t steps;
    uint32_t zero; /* which the compiler cannot know, and so cannot do one round for all */
};

DECLARE_KERNEL(chain_int32, struct compute_args);
DECLARE_KERNEL(chain_fp32, struct compute_args);
DECLARE_KERNEL(chain_fp64, struct compute_args);
DECLARE_KERNEL(chain_tensor, struct compute_args);
