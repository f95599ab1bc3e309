/* What kernels use of the card beyond C. The simulated device has its own in sim_kernel.h. */
#pragma once

#ifdef __CUDACC__
#include "kernels/kernel.h"

DEVICE_FUNCTION uint32_t sm_number(void)
{
    uint32_t number;

    asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
    return number;
}

DEVICE_FUNCTION uint64_t device_nanoseconds(void)
{
    uint64_t now;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

DEVICE_FUNCTION uint32_t integer_fma(uint32_t x, uint32_t factor, uint32_t addend)
{
    /* In assembly, or the compiler may merge a chain of these into one. */
    asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(x) : "r"(factor), "r"(addend));
    return x;
}
#endif
