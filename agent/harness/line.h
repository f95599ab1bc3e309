/* The one writer of a probe's output, and the owner of its exit code. */
#pragma once

#include <stddef.h>

enum verdict {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_SKIP,    /* it does not apply */
    VERDICT_BLOCKED, /* it should have run, and could not */
};

struct outcome {
    enum verdict verdict;
    char reason[160];
};

#define PASSED ((struct outcome){.verdict = VERDICT_PASS})

__attribute__((format(printf, 2, 3))) struct outcome outcome(enum verdict verdict,
                                                             const char *format, ...);

/* Adds the newline. One write, so a process that is killed leaves no half line. */
__attribute__((format(printf, 1, 2))) void line(const char *format, ...);

/*
 * GPUs run side by side, but their blocks must not mix. Lines of block 0 are written at once, and
 * those of the others when they are released. Prepared before any worker exists.
 */
void line_prepare_blocks(void);
void line_select_block(size_t block);
void line_release_blocks(void);

/* Counts an outcome towards STATUS. */
void line_count(const struct outcome *result);
void line_check(const char *probe, const struct outcome *result);

/* Each prints the STATUS line and returns the exit code. */
int line_status(void);
__attribute__((format(printf, 1, 2))) int line_usage_error(const char *format, ...);
