/*
 * Does all of the memory hold what it is given? Each pattern is written everywhere before any of it
 * is read, so that no cache can answer, and so that a range which is another's alias has been
 * overwritten. Its inverse follows, so that every bit has been both 0 and 1.
 */
#include <inttypes.h>
#include <stdio.h>

#include "agent/probes/measure.h"
#include "agent/probes/pattern.h"

enum {
    WANTED_PERCENT = 99,
    NEEDED_PERCENT = 98,
    MAX_RANGES = 256,
    ALIGNMENT = 4096,
    SMOKE_PATTERNS = 2,
    FULL_PATTERNS = 8,
};

/* Level full adds these: whole rows alike, and neighbours that differ, stress other things. */
static const uint64_t solids[] = {0,
                                  0x5555555555555555,
                                  0x3333333333333333,
                                  0x0f0f0f0f0f0f0f0f,
                                  0x00ff00ff00ff00ff,
                                  0x0000ffff0000ffff,
                                  0x00000000ffffffff};

struct memory {
    size_t count;
    struct range {
        void *start;
        size_t size;
    } ranges[MAX_RANGES];
    size_t size;
    int sweeps;
    struct damage damage;
};

/* One range nearly always does. Fragmented memory takes smaller ones. */
static struct outcome claim(struct memory *memory, size_t wanted)
{
    for (size_t size = wanted; memory->count < MAX_RANGES;) {
        struct range *range = &memory->ranges[memory->count];

        range->size =
            (size < wanted - memory->size ? size : wanted - memory->size) & -(size_t)ALIGNMENT;
        if (range->size == 0)
            break;
        const cudaError_t error = cudaMalloc(&range->start, range->size);
        if (error == cudaErrorMemoryAllocation) {
            size = range->size / 2;
            continue;
        }
        CUDA_TRY(error);
        memory->size += range->size;
        memory->count++;
    }
    return PASSED;
}

static void report_damage(const struct memory *memory, size_t base)
{
    const struct damage *damage = &memory->damage;
    char offsets[DAMAGE_OFFSETS * sizeof ",0x0123456789abcdef"] = "";

    for (size_t i = 0, length = 0; i < damage->offset_count; i++)
        length += (size_t)snprintf(offsets + length, sizeof offsets - length, "%s0x%" PRIx64,
                                   i ? "," : "", base + damage->offsets[i]);
    line("BAD_WORDS sweep=%d count=%llu bits=0x%016llx offsets=%s", memory->sweeps, damage->words,
         damage->bits, offsets);
}

static struct outcome write_and_read(struct memory *memory, struct pattern pattern)
{
    const struct range *end = memory->ranges + memory->count;
    size_t base = 0;

    if (memory->damage.words > 0)
        return PASSED;
    for (const struct range *range = memory->ranges; range < end; base += range++->size)
        STEP_TRY(gpu_fill(range->start, range->size, pattern_from(pattern, base)));
    memory->sweeps += 2;
    base = 0;
    for (const struct range *range = memory->ranges; range < end; base += range++->size) {
        STEP_TRY(
            gpu_check(range->start, range->size, pattern_from(pattern, base), &memory->damage));
        if (memory->damage.words > 0) {
            report_damage(memory, base);
            break;
        }
    }
    return PASSED;
}

static struct outcome both_ways(struct memory *memory, struct pattern pattern)
{
    STEP_TRY(write_and_read(memory, pattern));
    return write_and_read(memory, pattern_inverse(pattern));
}

static struct outcome sweep(void *context, double *gbps)
{
    struct memory *memory = context;
    const bool full = settings.level == LEVEL_FULL;
    const int before = memory->sweeps;
    const double start = platform_seconds();

    for (unsigned i = 0; i < (full ? FULL_PATTERNS : SMOKE_PATTERNS); i++)
        STEP_TRY(both_ways(memory, pattern_numbered(i)));
    for (size_t i = 0; full && i < COUNT_OF(solids); i++)
        STEP_TRY(both_ways(memory, (struct pattern){.start = solids[i]}));
    const double bytes = (double)memory->size * (memory->sweeps - before);
    *gbps = bytes > 0 ? bytes / (platform_seconds() - start) / 1e9 : 0;
    return PASSED;
}

/* The kernels are loaded on first use, which takes memory and time. */
static struct outcome warm_up(struct damage *damage)
{
    void *page = NULL;

    CUDA_TRY(cudaMalloc(&page, ALIGNMENT));
    STEP_TRY(gpu_fill(page, ALIGNMENT, pattern_numbered(0)));
    STEP_TRY(gpu_check(page, ALIGNMENT, pattern_numbered(0), damage));
    CUDA_TRY(cudaFree(page));
    return PASSED;
}

static struct outcome check_memory(void)
{
    struct memory memory = {0};
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    int integrated = 0;
    double gbps = 0;

    CUDA_TRY(gpu_attribute(cudaDevAttrIntegrated, &integrated));
    if (integrated)
        return outcome(VERDICT_SKIP, "the GPU has no memory but the host's");
    STEP_TRY(warm_up(&memory.damage));
    CUDA_TRY(cudaMemGetInfo(&free_bytes, &total_bytes));
    STEP_TRY(claim(&memory, free_bytes / 100 * WANTED_PERCENT));
    STEP_TRY(measure(&(struct gauge){"VRAM.gbps", sweep, &memory, .samples = 1}, &gbps));
    for (size_t i = 0; i < memory.count; i++)
        CUDA_TRY(cudaFree(memory.ranges[i].start));

    const double percent = free_bytes ? 100 * (double)memory.size / (double)free_bytes : 0;
    line("VRAM bad=%llu sweeps=%d bytes=%zu percent=%.1f gbps=%.*f", memory.damage.words,
         memory.sweeps, memory.size, percent, FIGURE(gbps));
    if (memory.damage.words > 0)
        return outcome(VERDICT_FAIL, "%llu words did not hold their pattern", memory.damage.words);
    if (percent < NEEDED_PERCENT)
        return outcome(VERDICT_BLOCKED, "only %.1f%% of the free memory could be allocated",
                       percent);
    return PASSED;
}

const struct probe vram_probe = {.steps = {{.run = check_memory, .loads = true}}};
