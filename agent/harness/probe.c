#include "agent/harness/probe.h"

struct outcome cuda_failure(cudaError_t error, int source_line)
{
    line("CUDA_ERROR %s at line %d", cudaGetErrorString(error), source_line);
    return outcome(VERDICT_FAIL, "CUDA error %d: %s", (int)error, cudaGetErrorString(error));
}
