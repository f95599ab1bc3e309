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
};
