#include "agent/harness/watch.h"

#include <stdio.h>

#include "agent/harness/device.h"
#include "agent/harness/probe.h"

/* An idle card shows a few MiB in use, and the smallest context takes more than this. */
#define IDLE_BYTES (96 * MIB)
#define MAX_EVENTS 1000

static struct watched all[BUS_MAX_GPUS];

struct outcome watch_start(void)
{
    const enum nvml_result result = NVML(nvmlInit_v2, );

    if (result == NVML_FUNCTION_NOT_FOUND)
        return outcome(VERDICT_BLOCKED, "NVML (libnvidia-ml.so.1) is not installed");
    return result == NVML_OK ? PASSED
                             : outcome(VERDICT_BLOCKED, "NVML does not start: error %d", result);
}

static void note_xid(struct watched *gpu, unsigned code)
{
    /* A graphics exception, a page fault, a stopped channel: what a faulty kernel raises. */
    if (gpu->faults_expected && (code == 13 || code == 31 || code == 43)) {
        gpu->excused_xids++;
        return;
    }
    if (gpu->xids.value < MAX_XID_CODES)
        gpu->codes[gpu->xids.value] = code;
    gpu->xids.value++;
}

const struct watched *watch_update(void)
{
    struct watched *gpu = &all[subject.gpu];
    unsigned long long reasons = 0;
    struct nvml_event event;

    if (!gpu->has_baseline)
        return gpu;
    gpu->throttle.result = NVML(nvmlDeviceGetCurrentClocksThrottleReasons, gpu->card, &reasons);
    gpu->throttle.value |= reasons;
    for (int i = 0; i < MAX_EVENTS && gpu->xids.result == NVML_OK; i++) {
        const enum nvml_result result = NVML(nvmlEventSetWait_v2, gpu->events, &event, 0);

        if (result == NVML_TIMEOUT)
            break;
        gpu->xids.result = result;
        if (result == NVML_OK)
            note_xid(gpu, (unsigned)event.data);
    }
    return gpu;
}

static struct outcome cannot_tell(enum nvml_result result)
{
    return outcome(VERDICT_BLOCKED, "cannot tell whether the GPU is in use: NVML error %d", result);
}

/* With no room for the list, NVML answers with its length. */
static struct outcome held_by_at_most(unsigned ours)
{
    struct watched *gpu = &all[subject.gpu];
    unsigned computing = 0;
    unsigned drawing = 0;

    watch_update();
    if (gpu->opened != NVML_OK)
        return cannot_tell(gpu->opened);
    const enum nvml_result result =
        NVML(nvmlDeviceGetComputeRunningProcesses_v3, gpu->instance, &computing, NULL);
    if (result != NVML_OK && result != NVML_INSUFFICIENT_SIZE)
        return cannot_tell(result);
    NVML(nvmlDeviceGetGraphicsRunningProcesses_v3, gpu->instance, &drawing, NULL);
    if (computing <= ours && drawing == 0)
        return PASSED;
    gpu->faults_expected = true;
    return outcome(VERDICT_BLOCKED, "the GPU is busy: another process is using it");
}

struct outcome watch_held_by_none(void)
{
    return held_by_at_most(0);
}

struct outcome watch_held_by_one(void)
{
    return held_by_at_most(1);
}

struct outcome watch_first_look(void)
{
    struct watched *gpu = &all[subject.gpu];
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    char name[sizeof "MIG-" + UUID_SIZE];
    unsigned pending = 0;

    gpu->opened = nvml_open(&gpu->card);
    if (gpu->opened != NVML_OK)
        return cannot_tell(gpu->opened);
    snprintf(name, sizeof name, "MIG-%s", devices->uuids[subject.gpu]);
    if (NVML(nvmlDeviceGetMigMode, gpu->card, &gpu->mig, &pending) != NVML_OK || !gpu->mig ||
        NVML(nvmlDeviceGetHandleByUUID, name, &gpu->instance) != NVML_OK)
        gpu->instance = gpu->card;

    STEP_TRY(watch_held_by_none());
    if (NVML_READ(nvmlDeviceGetDisplayActive, gpu->card).value)
        return outcome(VERDICT_BLOCKED, "the GPU is busy: it drives a display");
    /* A container sees no other container's processes, but it does see their memory. */
    NVML(nvmlDeviceGetMemoryInfo_v2, gpu->instance, &memory);
    if (memory.used <= IDLE_BYTES)
        return PASSED;
    gpu->faults_expected = true;
    return outcome(VERDICT_BLOCKED, "the GPU is busy: %llu MiB of its memory are in use",
                   memory.used / MIB);
}

struct reading watch_read_counter(nvml_device card, enum counter counter)
{
    struct reading reading = {0};

    if (counter == REPLAYS)
        return NVML_READ(nvmlDeviceGetPcieReplayCounter, card);
    reading.result = NVML(nvmlDeviceGetTotalEccErrors, card,
                          counter == ECC_CORRECTED ? NVML_ECC_CORRECTED : NVML_ECC_UNCORRECTED,
                          NVML_SINCE_DRIVER_LOAD, &reading.value);
    return reading;
}

struct outcome watch_take_baseline(void)
{
    struct watched *gpu = &all[subject.gpu];

    if (gpu->opened != NVML_OK)
        return cannot_tell(gpu->opened);
    gpu->has_baseline = true;
    gpu->xids.result = NVML(nvmlEventSetCreate, &gpu->events);
    if (gpu->xids.result == NVML_OK)
        gpu->xids.result = NVML(nvmlDeviceRegisterEvents, gpu->card, NVML_EVENT_XID, gpu->events);
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        gpu->baseline[counter] = watch_read_counter(gpu->card, counter);
    return PASSED;
}

struct outcome watch_expect_faults(void)
{
    watch_update();
    all[subject.gpu].faults_expected = true;
    return PASSED;
}
