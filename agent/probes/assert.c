/* Does a device-side trap reach the host, from the right threads, and leave the GPU usable? */
#include "kernels/assert.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/harness/probe.h"
#include "kernels/smiley.h"

enum {
    BLOCKS = 2,
    THREADS = 32,
    LIMIT = 60,
    TRAPPING = BLOCKS * THREADS - LIMIT,
};

static int occurrences(const char *text, const char *part)
{
    int count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* How many of the threads that should trap said so, once each. */
static int count_expected(const char *messages)
{
    int count = 0;

    for (int index = LIMIT; index < BLOCKS * THREADS; index++) {
        char sender[64];

        snprintf(sender, sizeof sender, "block: [%d,0,0], thread: [%d,0,0] Assertion",
                 index / THREADS, index % THREADS);
        count += occurrences(messages, sender) == 1;
    }
    return count;
}

static struct outcome trap(void)
{
    static char messages[BLOCKS * THREADS * 512];
    /* The driver prints the messages on standard error. This process ends with the step. */
    const int capture = memfd_create("assert", MFD_CLOEXEC);

    if (capture < 0 || dup2(capture, STDERR_FILENO) < 0)
        return outcome(VERDICT_BLOCKED, "cannot capture the messages: %s", strerror(errno));
    CUDA_TRY(LAUNCH(trap_from_limit, BLOCKS, THREADS, .limit = LIMIT));
    const cudaError_t error = cudaDeviceSynchronize();
    fflush(stderr);
    if (pread(capture, messages, sizeof messages - 1, 0) < 0)
        return outcome(VERDICT_BLOCKED, "cannot read the messages: %s", strerror(errno));

    const int expected = count_expected(messages);
    const int others = occurrences(messages, "] Assertion") - expected;
    line("ASSERT rc=%d expected=%d others=%d", (int)error, expected, others);
    if (error != cudaErrorAssert)
        return outcome(VERDICT_FAIL, "the trap gave error %d, not %d", (int)error, cudaErrorAssert);
    if (expected != TRAPPING || others != 0)
        return outcome(VERDICT_FAIL, "%d of the %d messages arrived, and %d others", expected,
                       TRAPPING, others);
    return PASSED;
}

static struct outcome recover(void)
{
    float values[THREADS];
    float *device = NULL;
    int bad = 0;

    for (int i = 0; i < THREADS; i++)
        values[i] = (float)(i + 1);
    CUDA_TRY(cudaMalloc((void **)&device, sizeof values));
    CUDA_TRY(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    CUDA_TRY(LAUNCH(vadd, 1, THREADS, .a = device, .b = device, .c = device, .n = THREADS));
    CUDA_TRY(cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost));
    CUDA_TRY(cudaFree(device));
    for (int i = 0; i < THREADS; i++)
        bad += values[i] != (float)(2 * (i + 1));
    line("RECOVERY n=%d bad=%d", THREADS, bad);
    return bad ? outcome(VERDICT_FAIL, "after the trap, a new process got wrong sums") : PASSED;
}

const struct probe assert_probe = {
    .steps = {{.run = trap, .deliberate_fault = true, .place = OWN_PROCESS},
              {.run = recover, .deliberate_fault = true}}};
