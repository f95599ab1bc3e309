/* What the watcher does, and what it keeps of each GPU for the health probe. */
#pragma once

#include "agent/harness/line.h"
#include "agent/harness/nvml.h"

#define MAX_XID_CODES 16

enum counter {
    ECC_CORRECTED,
    ECC_UNCORRECTED,
    REPLAYS,
    COUNTERS,
};

struct watched {
    enum nvml_result opened;
    nvml_device card;
    unsigned mig;
    nvml_device instance; /* the MIG instance that CUDA uses, or else the card */
    bool has_baseline;
    struct reading baseline[COUNTERS];
    struct reading throttle; /* every reason that was seen */
    nvml_events events;
    bool faults_expected; /* our own, or a tenant's */
    struct reading xids;
    unsigned codes[MAX_XID_CODES];
    unsigned excused_xids;
};

/* The steps. Those that look for tenants pass if there is none. */
struct outcome watch_start(void);
struct outcome watch_first_look(void);
struct outcome watch_held_by_none(void);
struct outcome watch_held_by_one(void); /* which is our own worker */
struct outcome watch_take_baseline(void);
struct outcome watch_expect_faults(void);

/* The step's GPU, with its Xids and throttle reasons up to date. */
const struct watched *watch_update(void);

struct reading watch_read_counter(nvml_device card, enum counter counter);
