/* All that a probe's host half needs: steps, outcomes, lines and checked CUDA calls. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

#include "agent/common/catalog.h"
#include "agent/harness/cards.h"
#include "agent/harness/line.h"

#define PROBE_MAX_STEPS 2

struct step {
    /* Runs with the GPU current. It need not free anything when it fails: its process is ended. */
    struct outcome (*run)(void);
    bool deliberate_fault;
    bool ruins_context; /* and so gets a process of its own */
};

/* The steps run in order until one does not pass. */
struct probe {
    struct step steps[PROBE_MAX_STEPS];
    struct outcome (*without_cuda)(const struct card *card); /* in place of steps */
};

#define X(name, level, summary) extern const struct probe name##_probe;
PROBES(X)
#undef X

/* Prints the CUDA_ERROR line. */
struct outcome cuda_failure(cudaError_t error, int source_line);

#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        const cudaError_t try_error = (call);                                                      \
        if (try_error != cudaSuccess)                                                              \
            return cuda_failure(try_error, __LINE__);                                              \
    } while (0)

#define STEP_TRY(call)                                                                             \
    do {                                                                                           \
        const struct outcome try_outcome = (call);                                                 \
        if (try_outcome.verdict != VERDICT_PASS)                                                   \
            return try_outcome;                                                                    \
    } while (0)

#define BLOCKS_FOR(items, threads) ((unsigned)(((items) + (threads)-1) / (threads)))

/* The arguments after the thread count initialise the kernel's struct. */
#define LAUNCH(kernel, blocks, threads, ...)                                                       \
    cudaLaunchKernel(__extension__(const void *)(kernel), (dim3){(blocks), 1, 1},                  \
                     (dim3){(threads), 1, 1}, (void *[]){&(kernel##_takes){__VA_ARGS__}}, 0, NULL)
