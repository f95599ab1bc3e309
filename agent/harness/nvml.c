#include "agent/harness/nvml.h"

#include <stdio.h>

#include "agent/harness/device.h"
#include "agent/harness/probe.h"

enum nvml_result nvml_open(nvml_device *device)
{
    const enum nvml_result started = NVML(nvmlInit_v2, );

    return started != NVML_OK
               ? started
               : NVML(nvmlDeviceGetHandleByPciBusId_v2, device_address(subject.gpu), device);
}

bool nvml_lacks(enum nvml_result result)
{
    return result == NVML_NOT_SUPPORTED || result == NVML_INVALID_ARGUMENT;
}

struct word reading_word(struct reading reading)
{
    struct word word = {"untested"};

    if (reading.result == NVML_OK)
        snprintf(word.text, sizeof word.text, "%llu", reading.value);
    return nvml_lacks(reading.result) ? (struct word){"unsupported"} : word;
}
