#pragma once

#include <stdlib.h>
#include <sys/mman.h>

/* Zeros that this process shares with those that it forks later. */
static inline void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        abort();
    return memory;
}
