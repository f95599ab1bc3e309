/* The simulated machine. */
#include "agent/harness/platform.h"

#include <cuda.h>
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

void platform_expected_gpus(struct bus *bus)
{
    bus->count = (size_t)sim.gpus;
    for (int gpu = 0; gpu < sim.gpus; gpu++) {
        bus->gpus[gpu] = (struct bus_gpu){.driver = "simulated"};
        cudaDeviceGetPCIBusId(bus->gpus[gpu].address, sizeof bus->gpus[gpu].address, gpu);
    }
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
