#include "kernels/compute.h"

#include "kernels/hardware.h"
#include "kernels/tile.h"

#ifdef __CUDACC__
#define PARTLY_UNROLLED _Pragma("unroll 32")
#else
#define PARTLY_UNROLLED
#endif

DEVICE_FUNCTION void report(const struct compute_args *args, uint64_t result)
{
    args->results[GLOBAL_INDEX] = result;
    if (threadIdx.x == 0)
        args->sms[blockIdx.x] = sm_number();
}

#define CHAIN_KERNEL(name, type, fma, factor, addend, bits_of)                                     \
    KERNEL(name, struct compute_args)                                                              \
    {                                                                                              \
        uint64_t result = 0;                                                                       \
                                                                                                   \
        for (uint32_t round = 0; round < args.rounds; round++) {                                   \
            const uint32_t first = 1 + threadIdx.x * CHAINS + ((uint32_t)result & args.zero);      \
            type x[CHAINS];                                                                        \
                                                                                                   \
            for (uint32_t chain = 0; chain < CHAINS; chain++)                                      \
                x[chain] = (type)(first + chain);                                                  \
            PARTLY_UNROLLED                                                                        \
            for (uint32_t step = 0; step < args.steps; step++)                                     \
                for (int chain = 0; chain < CHAINS; chain++)                                       \
                    x[chain] = fma(x[chain], (type)(factor), (type)(addend));                      \
            for (int chain = 0; chain < CHAINS; chain++)                                           \
                result += (uint64_t)bits_of(x[chain]);                                             \
        }                                                                                          \
        report(&args, result);                                                                     \
    }

CHAIN_KERNEL(chain_int32, uint32_t, integer_fma, INTEGER_FACTOR + args.zero, INTEGER_ADDEND, +)
CHAIN_KERNEL(chain_fp32, float, __fmaf_rn, REAL_FACTOR, REAL_ADDEND, __float_as_uint)
CHAIN_KERNEL(chain_fp64, double, __fma_rn, REAL_FACTOR, REAL_ADDEND, __double_as_longlong)

#ifdef HAS_TILES
DEVICE_FUNCTION uint32_t count_right(const sum_tile sums[], const struct tiles *tiles)
{
    uint32_t right = 0;

    UNROLLED
    for (int chain = 0; chain < CHAINS; chain++) {
        sum_tile expected;

        load_sum(&expected, tiles->sums[chain]);
        for (int i = 0; i < TILE_SHARE; i++)
            right += sums[chain].x[i] == expected.x[i];
    }
    return right;
}
#endif

KERNEL(chain_tensor, struct compute_args)
{
#ifdef HAS_TILES
    left_tile left[2];
    right_tile right[2];
    uint64_t result = 0;

    for (int i = 0; i < 2; i++) {
        load_factor(&left[i], args.tiles->left[i]);
        load_factor(&right[i], args.tiles->right[i]);
    }
    for (uint32_t round = 0; round < args.rounds; round++) {
        sum_tile sums[CHAINS];

        for (int i = 0; i < CHAINS * TILE_SHARE; i++)
            sums[i / TILE_SHARE].x[i % TILE_SHARE] = (float)((uint32_t)result & args.zero);
        PARTLY_UNROLLED
        for (uint32_t step = 0; step < args.steps; step++)
            for (int chain = 0; chain < CHAINS; chain++)
                add_product(&sums[chain], &left[chain / 2], &right[chain % 2]);
        result += count_right(sums, args.tiles);
    }
    report(&args, result);
#endif
}
