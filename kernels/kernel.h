/*
 * A kernel takes one struct, declared in a header that its host half includes too, so that the
 * compiler checks both ends of a launch that C can only make through void pointers.
 *
 * nvcc compiles a .cu file for the card. The C compiler compiles the same file for the simulated
 * device, with agent/sim/include/sim_kernel.h giving the CUDA words a meaning.
 */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL(name, args_type) extern "C" __global__ void name(const args_type args)
#define DECLARE_KERNEL(name, args_type) KERNEL(name, args_type)
#define DEVICE_FUNCTION static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#else
/* Host code only takes the address. The second name lets LAUNCH() check the argument's type. */
#define DECLARE_KERNEL(name, args_type)                                                            \
    void name(const void *args);                                                                   \
    typedef args_type name##_takes
#endif

#define GLOBAL_INDEX ((int64_t)blockIdx.x * blockDim.x + threadIdx.x)
#define GRID_THREADS ((int64_t)gridDim.x * blockDim.x)
