/* The simulated SMs' own instructions. Each takes modelled time, and one SM can be bad. */
#include <math.h>
#include <sim_kernel.h>

#include "agent/harness/platform.h"
#include "agent/sim/sim.h"

/* So slow that a burn of some seconds is little work for the CPU. */
#define MULTIPLY_S 2e-6
#define TICK_S 50e-6
#define BAD_SM 2

uint32_t sm_number(void)
{
    return blockIdx.x % SIM_SMS;
}

uint64_t device_nanoseconds(void)
{
    static uint64_t ticks;

    sim_occupy(NULL, TICK_S);
    return ++ticks * (uint64_t)(TICK_S * 1e9);
}

/* What to add to the result of that many multiplications. */
static int error_after(int multiplications)
{
    sim_occupy(NULL, multiplications * MULTIPLY_S);
    return sim_broken(FAULT_BAD_SM) && sm_number() == BAD_SM && threadIdx.x == 0;
}

uint32_t integer_fma(uint32_t x, uint32_t factor, uint32_t addend)
{
    return x * factor + addend + (uint32_t)error_after(1);
}

float __fmaf_rn(float x, float factor, float addend)
{
    return fmaf(x, factor, addend) + (float)error_after(1);
}

double __fma_rn(double x, double factor, double addend)
{
    return fma(x, factor, addend) + error_after(1);
}

void load_factor(struct factor_tile *tile, const uint16_t *halves)
{
    tile->halves = halves;
}

/* Each thread of a warp holds eight elements in a row. */
static size_t element_of(size_t share)
{
    return threadIdx.x % 32 * COUNT_OF((sum_tile){0}.x) + share;
}

void load_sum(sum_tile *tile, const float *floats)
{
    for (size_t i = 0; i < COUNT_OF(tile->x); i++)
        tile->x[i] = floats[element_of(i)];
}

/* Whole numbers are all that it is given, and integers are cheap in an emulated guest. */
static int whole_number(uint16_t half)
{
    const int size = half ? (1024 | (half & 1023)) << ((half >> 10 & 31) - 15) >> 10 : 0;

    return half >> 15 ? -size : size;
}

void add_product(sum_tile *sum, const left_tile *left, const right_tile *right)
{
    for (size_t i = 0; i < COUNT_OF(sum->x); i++) {
        const size_t row = element_of(i) / 16;
        const size_t column = element_of(i) % 16;
        int product = 0;

        for (size_t k = 0; k < 16; k++)
            product += whole_number(left->halves[row * 16 + k]) *
                       whole_number(right->halves[k * 16 + column]);
        sum->x[i] += (float)product;
    }
    sum->x[0] += (float)error_after(16 * COUNT_OF(sum->x));
}
