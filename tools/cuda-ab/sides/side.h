/* A place where probes run. A new kind is one file, and one row in side.c. */
#pragma once

#include "agent/common/process.h"
#include "compare/result.h"
#include "passthrough/cards.h"
#include "sides/request.h"

#define NO_GPU_MESSAGE                                                                             \
    "this machine has no NVIDIA GPU on its PCI bus. To try cuda-ab without one, add --simulate"

struct side {
    const struct side_kind *kind; /* NULL for saved output, which runs nothing */
    const struct request *request;
    struct side_result *result;
    const struct cards *cards; /* those of --gpu that are for this side, or NULL */
    char *machine;    /* set by open: the boot ID of a machine that another side may be on too */
    bool takes_turns; /* with such a side */
    const struct side_result *baseline; /* what it will be compared with, or NULL */
    void *state;
};

struct side_kind {
    const char *name; /* ends in a colon if an argument follows it */
    bool throwaway;   /* the deliberate faults disturb nobody here */
    bool
        takes_cards; /* a guest that we start. Its cards are on vfio-pci by the time it is opened */
    bool has_shell;  /* a whole system, whose kernel log only it can read */

    /* Where kinds share a name, the first that recognises the argument has it. NULL takes any. */
    bool (*recognises)(const char *argument);

    /* Refuses what cannot work, before any side has run. It changes nothing. */
    bool (*check)(const struct side *side, GError **error);

    bool (*open)(struct side *side, struct deadline deadline, GError **error);

    /* Returns the file's path on the side. */
    char *(*put)(struct side *side, const char *path, struct deadline deadline, GError **error);

    /* False if the side itself broke. How the command fared is in the ending. */
    bool (*run)(struct side *side, char *const argv[], struct deadline deadline, output_fn receive,
                void *context, struct ending *ending, GError **error);

    /* Follows every open, even one that failed. Leaves its evidence in the side's result. */
    bool (*close)(struct side *side, GError **error);
};

extern const struct side_kind local_side, vm_side, vm_built_side, vm_disk_side, domain_side,
    ssh_side;

/* NULL if the name is no kind of side, and so is a path. */
const struct side_kind *side_kind_find(const char *name);

/* The HOST of ssh:HOST. Empty for a kind that takes none. */
const char *side_argument(const struct side *side);
