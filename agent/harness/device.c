#include "agent/harness/device.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "agent/harness/platform.h"
#include "agent/harness/probe.h"

/* In lower case, as sysfs has it. */
static cudaError_t address_of(int gpu, char address[static PCI_ADDRESS_SIZE])
{
    const cudaError_t error = cudaDeviceGetPCIBusId(address, PCI_ADDRESS_SIZE, gpu);

    for (char *c = address; error == cudaSuccess && *c; c++)
        *c = (char)tolower(*c);
    return error;
}

struct outcome device_list(struct bus *listed)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);

    if (error == cudaSuccess && count == 0)
        error = cudaErrorNoDevice;
    if (error != cudaSuccess) {
        const struct outcome result = cuda_failure(error, __LINE__);

        line("CUDA_INIT rc=%d %s", (int)error, platform_explain_start(error));
        return result;
    }
    for (int gpu = 0; gpu < count && gpu < BUS_MAX_GPUS; gpu++, listed->count++)
        CUDA_TRY(address_of(gpu, listed->gpus[gpu].address));
    return PASSED;
}

/* As nvidia-smi prints it, less the "GPU-". */
static void format_uuid(const cudaUUID_t *uuid, char text[static 37])
{
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        text += snprintf(text, 3, "%02x", (unsigned char)uuid->bytes[i]);
    }
}

struct outcome device_describe(int gpu, bool brief)
{
    struct cudaDeviceProp properties;
    struct utsname system;
    char address[PCI_ADDRESS_SIZE];
    char uuid[37];
    int runtime = 0;

    CUDA_TRY(cudaGetDeviceProperties(&properties, gpu));
    line("DEVICE %s cc=%d.%d sm=%d mem=%zu", properties.name, properties.major, properties.minor,
         properties.multiProcessorCount, properties.totalGlobalMem);
    if (brief)
        return PASSED;
    CUDA_TRY(address_of(gpu, address));
    CUDA_TRY(cudaRuntimeGetVersion(&runtime));
    format_uuid(&properties.uuid, uuid);
    uname(&system);
    line("GPU uuid=GPU-%s pci=%s driver=%s cudart=%d.%d kernel=%s", uuid, address,
         platform_driver_version(), runtime / 1000, runtime % 1000 / 10, system.release);
    return PASSED;
}

struct outcome device_attach(int gpu)
{
    static bool attached;
    char address[PCI_ADDRESS_SIZE];
    int mode = cudaComputeModeDefault;

    /* A context takes hundreds of MiB of the last card's memory. */
    if (attached)
        CUDA_TRY(cudaDeviceReset());
    attached = true;
    CUDA_TRY(address_of(gpu, address));
    platform_move_near(address);
    CUDA_TRY(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, gpu));
    /* From CUDA 12 on, this creates the context. */
    const cudaError_t error = cudaSetDevice(gpu);
    if (error == cudaErrorDevicesUnavailable && mode != cudaComputeModeDefault)
        return outcome(VERDICT_BLOCKED, "the GPU is busy: its compute mode admits no more users");
    CUDA_TRY(error);
    return PASSED;
}
