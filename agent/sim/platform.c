/* The simulated machine. */
#include "agent/harness/platform.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/sim/sim.h"

const bool platform_is_simulated = true;

struct sim sim = {.gpus = 1};

void platform_simulate(enum simulated_fault fault, int gpus)
{
    sim.fault = fault;
    sim.gpus = gpus;
    sim.fault_spent =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sim.fault_spent == MAP_FAILED)
        abort();
}

bool sim_broken(enum simulated_fault fault)
{
    return sim.fault == fault && sim.current == sim.gpus - 1;
}

bool sim_breaks_once(enum simulated_fault fault)
{
    if (!sim_broken(fault) || *sim.fault_spent)
        return false;
    *sim.fault_spent = true;
    return true;
}

cudaError_t sim_status(void)
{
    return (cudaError_t)sim.sticky_error;
}

void platform_expected_gpus(struct bus *bus, bool for_cuda)
{
    (void)for_cuda;
    bus->count = (size_t)sim.gpus;
    for (int gpu = 0; gpu < sim.gpus; gpu++) {
        bus->gpus[gpu] = (struct bus_gpu){.driver = "simulated"};
        cudaDeviceGetPCIBusId(bus->gpus[gpu].address, sizeof bus->gpus[gpu].address, gpu);
    }
}

bool platform_read_card(const char *address, struct pci_facts *facts)
{
    struct bus bus;

    *facts = (struct pci_facts){
        .driver = "simulated",
        .vendor = PCI_VENDOR_NVIDIA,
        .class_code = 0x030200,
        .answers = true,
        .interrupts = "msi,msix",
        .numa_node = -1,
        .bars = {{.size = 16 << 20}, [2] = {.size = SIM_MEMORY_BYTES, .is_wide = true}},
        .link = {32, 16},
        .best_link = {32, 16},
    };
    snprintf(facts->address, sizeof facts->address, "%s", address);
    platform_expected_gpus(&bus, false);
    for (size_t i = 0; i < bus.count; i++)
        if (strcmp(bus.gpus[i].address, address) == 0)
            return true;
    return false;
}

void platform_move_near(const char *address)
{
    (void)address;
}

const char *platform_driver_version(void)
{
    return "simulated";
}

const char *platform_explain_start(cudaError_t error)
{
    (void)error;
    return "the simulated machine has no GPU";
}

void (*platform_driver_function(const char *name))(void)
{
#define FUNCTION(function)                                                                         \
    if (strcmp(name, #function) == 0)                                                              \
    return (void (*)(void))(function)
    FUNCTION(cuMemGetAllocationGranularity);
    FUNCTION(cuMemAddressReserve);
    FUNCTION(cuMemCreate);
    FUNCTION(cuMemMap);
    FUNCTION(cuMemSetAccess);
    return NULL;
}
