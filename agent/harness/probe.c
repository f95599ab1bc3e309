#include "agent/harness/probe.h"

struct settings settings;
struct subject subject;

cudaError_t gpu_attribute(enum cudaDeviceAttr attribute, int *value)
{
    int gpu = 0;
    const cudaError_t error = cudaGetDevice(&gpu);

    return error == cudaSuccess ? cudaDeviceGetAttribute(value, attribute, gpu) : error;
}

struct outcome cuda_failure(cudaError_t error, int source_line)
{
    line("CUDA_ERROR %s at line %d", cudaGetErrorString(error), source_line);
    return outcome(VERDICT_FAIL, "CUDA error %d: %s", (int)error, cudaGetErrorString(error));
}
