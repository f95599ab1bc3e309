/* Included before a .cu file to compile it as C. Its threads run one after another. */
#pragma once

#include <stdint.h>

#include "cuda_runtime_api.h"

extern dim3 gridDim, blockIdx, blockDim, threadIdx;

#define DEVICE_FUNCTION static inline
#define UNROLLED

#define atomicAdd(place, value) (*(place) += (value))
#define atomicOr(place, value) (*(place) |= (value))
#define atomicMax(place, value) (*(place) = *(place) > (value) ? *(place) : (value))

#define BITS_OF(from, to, value)                                                                   \
    (((union {                                                                                     \
         from real;                                                                                \
         to bits;                                                                                  \
     }){.real = (value)})                                                                          \
         .bits)
#define __float_as_uint(value) BITS_OF(float, uint32_t, value)
#define __double_as_longlong(value) BITS_OF(double, int64_t, value)

/* For kernels/hardware.h. */
uint32_t sm_number(void);
uint64_t device_nanoseconds(void);
uint32_t integer_fma(uint32_t x, uint32_t factor, uint32_t addend);
float __fmaf_rn(float x, float factor, float addend);
double __fma_rn(double x, double factor, double addend);

/* For kernels/tile.h. */
typedef struct factor_tile {
    const uint16_t *halves;
} left_tile, right_tile;

typedef struct {
    float x[8];
} sum_tile;

void load_factor(struct factor_tile *tile, const uint16_t *halves);
void load_sum(sum_tile *tile, const float *floats);
void add_product(sum_tile *sum, const left_tile *left, const right_tile *right);

void sim_assert_failed(const char *condition, const char *file, int line, const char *function);

#define KERNEL(name, args_type)                                                                    \
    static void name##_thread(args_type args);                                                     \
    void name(const void *args)                                                                    \
    {                                                                                              \
        name##_thread(*(const args_type *)args);                                                   \
    }                                                                                              \
    static void name##_thread(const args_type args)

#define assert(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            sim_assert_failed(#condition, __FILE__, __LINE__, __func__);                           \
            return;                                                                                \
        }                                                                                          \
    } while (0)
