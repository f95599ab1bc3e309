/* What the user asked of a run. */
#pragma once

#include <glib.h>

#include "agent/common/catalog.h"

struct request {
    GStrv probes; /* NULL: those of the level */
    enum level level;
    bool simulate;
    enum simulated_fault fault;
    int simulated_gpus;
    char *uri; /* NULL: a private libvirt */
    double timeout_s;
    GStrv programs; /* the values of --exec, or NULL */
    gboolean start; /* a domain that is shut off */

    GStrv gpus; /* the values of --gpu, or NULL */
    int expected_gpus;
    int cycles;
    bool together;
    bool hotplug;
    bool uefi;
};

/* False if only the pci probe is to run. */
bool request_uses_cuda(const struct request *request);

/* The libvirt for a guest: real cards go through the system daemon, which knows who has them. */
const char *request_uri(const struct request *request, bool with_cards);
