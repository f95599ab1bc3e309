/*
 * Linked into the real probes with --wrap=cudaLaunchKernel. It flips a bit in the card's memory
 * behind the back of vram and of compute, and says on standard error what they should then report.
 */
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>

#include "kernels/compute.h"
#include "kernels/pattern.h"

__typeof__(cudaLaunchKernel) __real_cudaLaunchKernel, __wrap_cudaLaunchKernel;

static void flip(uint64_t *word)
{
    uint64_t value = 0;

    cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost);
    value ^= 0x100;
    cudaMemcpy(word, &value, sizeof value, cudaMemcpyHostToDevice);
}

cudaError_t __wrap_cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args,
                                    size_t shared, cudaStream_t stream)
{
    static bool done;
    const cudaError_t error = __real_cudaLaunchKernel(kernel, grid, block, args, shared, stream);
    const struct pattern_args *fill = args[0];
    const struct compute_args *compute = args[0];

    if (!done && kernel == __extension__(const void *) fill_pattern && fill->count > 1 << 20) {
        flip(&fill->pairs[fill->count - 1].words[1]);
        fprintf(stderr, "expect count=1 bits=0x0000000000000100 offsets=0x%llx\n",
                (unsigned long long)fill->count * sizeof *fill->pairs - sizeof(uint64_t));
        done = true;
    }
    if (!done && kernel == __extension__(const void *) chain_fp64) {
        uint32_t sm = 0;

        flip(&compute->results[(size_t)(grid.x - 1) * block.x]);
        cudaMemcpy(&sm, &compute->sms[grid.x - 1], sizeof sm, cudaMemcpyDeviceToHost);
        fprintf(stderr, "expect sm=%u unit=fp64 wrong=1\n", sm);
        done = true;
    }
    return error;
}
