#include "kernels/pattern.h"

#define LOADS_IN_FLIGHT 4

struct findings {
    uint64_t sum;
    uint64_t wrong_words;
    uint64_t wrong_bits;
    uint64_t lowest_inverted;
};

DEVICE_FUNCTION struct word_pair pair_at(struct pattern pattern, int64_t index)
{
    const uint64_t first = pattern.start + 2 * (uint64_t)index * pattern.step;
    const struct word_pair pair = {{first, first + pattern.step}};

    return pair;
}

DEVICE_FUNCTION void compare(struct findings *findings, struct word_pair found,
                             struct pattern pattern, int64_t index)
{
    const struct word_pair expected = pair_at(pattern, index);
    const uint64_t first = found.words[0] ^ expected.words[0];
    const uint64_t second = found.words[1] ^ expected.words[1];

    findings->sum += found.words[0] + found.words[1];
    if ((first | second) == 0)
        return;
    if (findings->wrong_words == 0)
        findings->lowest_inverted = ~(2 * (uint64_t)index + (first == 0));
    findings->wrong_words += (uint64_t)(first != 0) + (second != 0);
    findings->wrong_bits |= first | second;
}

KERNEL(fill_pattern, struct pattern_args)
{
    for (int64_t i = GLOBAL_INDEX; i < args.count; i += GRID_THREADS)
        args.pairs[i] = pair_at(args.pattern, i);
}

KERNEL(check_pattern, struct pattern_args)
{
    const int64_t stride = GRID_THREADS;
    struct findings findings = {0, 0, 0, 0};
    int64_t i = GLOBAL_INDEX;

    for (; i + (LOADS_IN_FLIGHT - 1) * stride < args.count; i += LOADS_IN_FLIGHT * stride) {
        struct word_pair found[LOADS_IN_FLIGHT];

        UNROLLED
        for (int load = 0; load < LOADS_IN_FLIGHT; load++)
            found[load] = args.pairs[i + load * stride];
        UNROLLED
        for (int load = 0; load < LOADS_IN_FLIGHT; load++)
            compare(&findings, found[load], args.pattern, i + load * stride);
    }
    for (; i < args.count; i += stride)
        compare(&findings, args.pairs[i], args.pattern, i);

    atomicAdd(&args.tally->sums[threadIdx.x], findings.sum);
    if (findings.wrong_words > 0) {
        atomicAdd(&args.tally->wrong_words, findings.wrong_words);
        atomicOr(&args.tally->wrong_bits, findings.wrong_bits);
        atomicMax(&args.tally->lowest_inverted[threadIdx.x], findings.lowest_inverted);
    }
}
