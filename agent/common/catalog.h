/*
 * Every probe, level and simulated fault by name. The orchestrator reads these tables too, so it
 * can list and check names without starting a probe.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* In the order in which they run: those that ruin their process come last. */
#define PROBES(X)                                                                                  \
    X(pci, LEVEL_QUICK, "the device is on the bus, with every BAR assigned; needs no driver")      \
    X(smiley, LEVEL_QUICK, "a vector add whose results draw a smiley")                             \
    X(overrun, LEVEL_SMOKE, "squares are right, with and without a write past the end")            \
    X(bounds, LEVEL_SMOKE, "a binary search is right, and a read before an allocation is caught")  \
    X(assert, LEVEL_SMOKE, "a device-side assert reaches the host, and the GPU works afterwards")

#define SIMULATED_FAULTS(X)                                                                        \
    X(BITFLIP, "bitflip")                                                                          \
    X(NO_DEVICE, "no-device")                                                                      \
    X(ALLOC, "alloc")                                                                              \
    X(HANG, "hang")                                                                                \
    X(CRASH, "crash")                                                                              \
    X(LOST_ASSERT, "lost-assert")

#define SIMULATED_MAX_GPUS 8

enum level {
    LEVEL_QUICK,
    LEVEL_SMOKE,
    LEVEL_FULL,
};

enum probe_id {
#define X(name, level, summary) PROBE_##name,
    PROBES(X)
#undef X
    PROBE_COUNT
};

enum simulated_fault {
    FAULT_NONE,
#define X(id, name) FAULT_##id,
    SIMULATED_FAULTS(X)
#undef X
};

struct catalog_entry {
    const char *name;
    enum level level; /* the lowest level that runs it */
    const char *summary;
};

/* These end in NULL, and are indexed by the enums above. */
extern const char *const level_names[];
extern const char *const probe_names[];
extern const char *const fault_names[];
extern const struct catalog_entry catalog[PROBE_COUNT];

/* The name's position in one of those lists, or -1. */
int name_index(const char *const names[], const char *name);
