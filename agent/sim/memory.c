/* Simulated device memory is the process's own. */
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sim/sim.h"

/* The card's allocator pads to this too, which is what hides a small overrun. */
#define ALLOCATION_UNIT 512

cudaError_t cudaMalloc(void **memory, size_t size)
{
    const size_t padded = (size + ALLOCATION_UNIT - 1) / ALLOCATION_UNIT * ALLOCATION_UNIT;

    if (sim_status() != cudaSuccess)
        return sim_status();
    *memory = sim_broken(FAULT_ALLOC) ? NULL : aligned_alloc(ALLOCATION_UNIT, padded);
    return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *memory)
{
    free(memory);
    return sim_status();
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = sim_broken(FAULT_ALLOC) ? 0 : SIM_MEMORY_BYTES;
    *total_bytes = SIM_MEMORY_BYTES;
    return sim_status();
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    memcpy(to, from, size);
    if (kind == cudaMemcpyDeviceToHost && size > 0 && sim_broken(FAULT_BITFLIP))
        ((unsigned char *)to)[size / 2] ^= 1;
    return sim_status();
}

cudaError_t cudaMemset(void *memory, int value, size_t size)
{
    memset(memory, value, size);
    return sim_status();
}

CUresult cuMemGetAllocationGranularity(size_t *size, const CUmemAllocationProp *kind, int option)
{
    (void)kind;
    (void)option;
    *size = (size_t)getpagesize();
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    void *range = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)alignment;
    (void)hint;
    (void)flags;
    *address = (uintptr_t)range;
    return range == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *kind, unsigned long long flags)
{
    (void)kind;
    (void)flags;
    *handle = size;
    return sim_broken(FAULT_ALLOC) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    (void)address;
    (void)flags;
    return offset == 0 && size == handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count)
{
    (void)access;
    (void)count;
    return mprotect((void *)(uintptr_t)address, size, PROT_READ | PROT_WRITE) == 0
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}
