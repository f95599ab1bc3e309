/* Writing and checking patterns, from the current GPU and from the host. Sizes are in bytes. */
#pragma once

#include "agent/harness/probe.h"
#include "kernels/pattern.h"

#define DAMAGE_OFFSETS 4

/* Checks add to it. */
struct damage {
    unsigned long long words;
    unsigned long long bits; /* all that were wrong in any word */
    size_t offset_count;
    uint64_t offsets[DAMAGE_OFFSETS]; /* of the last check's first wrong words */
};

/* No two numbers give a common word at the same place. Each has an odd step. */
struct pattern pattern_numbered(unsigned number);
struct pattern pattern_inverse(struct pattern pattern);

/* The same pattern, for a range that begins this far into it. */
struct pattern pattern_from(struct pattern pattern, size_t offset);

/* A buffer size for this GPU: the limit, or that fraction of its memory if it is less. */
struct outcome buffer_size(size_t limit, size_t fraction, size_t *size);

/* Filling only launches the kernel. Checking waits for the result. */
struct outcome gpu_fill(void *memory, size_t size, struct pattern pattern);
struct outcome gpu_check(void *memory, size_t size, struct pattern pattern, struct damage *damage);

void host_fill(void *memory, size_t size, struct pattern pattern);
void host_check(const void *memory, size_t size, struct pattern pattern, struct damage *damage);
