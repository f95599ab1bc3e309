/* Included before a .cu file to compile it as C. Its threads run one after another. */
#pragma once

#include "cuda_runtime_api.h"

extern dim3 blockIdx, blockDim, threadIdx;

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
