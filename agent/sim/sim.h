/* State that the parts of the simulated device share. */
#pragma once

#include <cuda_runtime_api.h>
#include <signal.h>

#include "agent/common/catalog.h"

#define SIM_MEMORY_BYTES ((size_t)64 << 20)

struct sim {
    enum simulated_fault fault;
    int gpus;
    int current;
    /* As on a card, a kernel's fault is returned by every later call of the process. */
    volatile sig_atomic_t sticky_error;
    bool *fault_spent; /* shared by all workers, for faults that strike once in a run */
};

extern struct sim sim;

/* Whether this fault was asked for, and the current GPU is the one that it breaks. */
bool sim_broken(enum simulated_fault fault);
bool sim_breaks_once(enum simulated_fault fault);
cudaError_t sim_status(void);
