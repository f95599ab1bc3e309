/* How long do the small things take, and does an interrupt wake a thread that sleeps on the GPU? */
#include "kernels/latency.h"

#include "agent/probes/measure.h"

#define MAX_TRIES 101
#define SAMPLE_S 0.01
#define ALLOCATION_BYTES (2 * MIB)

/* Long enough that the waiting thread has gone to sleep before the kernel ends. */
#define WAITED_FOR_NS 1000000

/* With no interrupt, the driver's sleep ends only at its timeout, which is far above this. */
#define WAIT_BOUND_US 20000

struct bench {
    struct outcome (*operation)(struct bench *bench, double *seconds);
    uint32_t *counter; /* on the GPU */
    uint32_t launched;
    cudaEvent_t blocking;
};

static cudaError_t start_kernel(struct bench *bench, uint64_t nanoseconds)
{
    bench->launched++;
    return LAUNCH(linger, 1, 1, nanoseconds, bench->counter);
}

static struct outcome launch(struct bench *bench, double *seconds)
{
    const double start = platform_seconds();

    CUDA_TRY(start_kernel(bench, 0));
    *seconds = platform_seconds() - start;
    CUDA_TRY(cudaDeviceSynchronize());
    return PASSED;
}

static struct outcome round_trip(struct bench *bench, double *seconds)
{
    const double start = platform_seconds();

    STEP_TRY(launch(bench, seconds));
    *seconds = platform_seconds() - start;
    return PASSED;
}

static struct outcome allocate(struct bench *bench, double *seconds)
{
    const double start = platform_seconds();
    void *memory = NULL;

    (void)bench;
    CUDA_TRY(cudaMalloc(&memory, ALLOCATION_BYTES));
    CUDA_TRY(cudaFree(memory));
    *seconds = platform_seconds() - start;
    return PASSED;
}

static struct outcome sleep_on_kernel(struct bench *bench, double *seconds)
{
    const double start = platform_seconds();

    CUDA_TRY(start_kernel(bench, WAITED_FOR_NS));
    CUDA_TRY(cudaEventRecord(bench->blocking, NULL));
    CUDA_TRY(cudaEventSynchronize(bench->blocking));
    *seconds = platform_seconds() - start;
    return PASSED;
}

static struct outcome typical(void *context, double *microseconds)
{
    struct bench *bench = context;
    const double until = platform_seconds() + SAMPLE_S;
    double seconds[MAX_TRIES];
    size_t count = 0;

    while (count < 3 || (count < MAX_TRIES && platform_seconds() < until))
        STEP_TRY(bench->operation(bench, &seconds[count++]));
    *microseconds = median(seconds, count) * 1e6;
    return PASSED;
}

static struct outcome check_latency(void)
{
    static const struct {
        const char *name;
        struct outcome (*operation)(struct bench *bench, double *seconds);
        double bound;
    } timed[] = {{"LATENCY.launch_us", launch, 0},
                 {"LATENCY.sync_us", round_trip, 0},
                 {"LATENCY.alloc_us", allocate, 0},
                 {"LATENCY.wait_us", sleep_on_kernel, WAIT_BOUND_US}};
    struct bench bench = {0};
    double us[COUNT_OF(timed)];
    uint32_t ran = 0;

    CUDA_TRY(cudaMalloc((void **)&bench.counter, sizeof ran));
    CUDA_TRY(cudaMemset(bench.counter, 0, sizeof ran));
    CUDA_TRY(
        cudaEventCreateWithFlags(&bench.blocking, cudaEventBlockingSync | cudaEventDisableTiming));
    for (size_t i = 0; i < COUNT_OF(timed); i++) {
        bench.operation = timed[i].operation;
        STEP_TRY(measure(&(struct gauge){timed[i].name, typical, &bench, .samples = 1,
                                         .is_latency = true, .bound = timed[i].bound},
                         &us[i]));
    }
    CUDA_TRY(cudaMemcpy(&ran, bench.counter, sizeof ran, cudaMemcpyDeviceToHost));
    CUDA_TRY(cudaEventDestroy(bench.blocking));
    CUDA_TRY(cudaFree(bench.counter));

    line("LATENCY launch_us=%.*f sync_us=%.*f alloc_us=%.*f wait_us=%.*f", FIGURE(us[0]),
         FIGURE(us[1]), FIGURE(us[2]), FIGURE(us[3]));
    if (ran != bench.launched)
        return outcome(VERDICT_FAIL, "the GPU counted %u of %u launches", ran, bench.launched);
    if (us[3] > WAIT_BOUND_US)
        return outcome(VERDICT_FAIL,
                       "interrupts do not arrive: a wait for a kernel of %d ms took %.0f ms",
                       WAITED_FOR_NS / 1000000, us[3] / 1000);
    return PASSED;
}

const struct probe latency_probe = {
    .steps = {{.run = check_latency, .loads = true, .alone = true}}};
