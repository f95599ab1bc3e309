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
    GStrv programs;    /* the values of --exec, or NULL */
    gboolean start;    /* a domain that is shut off */
    double duration_s; /* of the burn; 0 if there is none */
    gboolean sanitize;

    GStrv gpus; /* the values of --gpu, or NULL */
    int expected_gpus;
    int cycles;
    bool unattended; /* a card that a stopped domain names is left alone, even if --gpu names it */
    bool together;
    bool hotplug;
    bool uefi;
};

/* Whether the probe was named or, with none named, is of the level. */
bool request_has_probe(const struct request *request, const char *probe);

/* False if only the pci probe is to run. */
bool request_uses_cuda(const struct request *request);

/* The libvirt for a guest: real cards go through the system daemon, which knows who has them. */
const char *request_uri(const struct request *request, bool with_cards);
