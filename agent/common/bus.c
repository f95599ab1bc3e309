#include "agent/common/bus.h"

#include <string.h>

static bool add_if_gpu(const struct pci_facts *facts, void *context)
{
    struct bus *bus = context;

    if (pci_is_nvidia_gpu(facts) && !facts->is_virtual_function) {
        struct bus_gpu *gpu = &bus->gpus[bus->count++];

        memcpy(gpu->address, facts->address, sizeof gpu->address);
        memcpy(gpu->driver, facts->driver, sizeof gpu->driver);
    }
    return bus->count < BUS_MAX_GPUS;
}

void bus_scan(const char *root, struct bus *bus)
{
    bus->count = 0;
    pci_scan(root, add_if_gpu, bus);
}

bool bus_gpu_is_reserved(const struct bus_gpu *gpu)
{
    /* Variant drivers such as nvgrace_gpu_vfio_pci count too. */
    return strstr(gpu->driver, "vfio") || strcmp(gpu->driver, "pci-stub") == 0;
}
