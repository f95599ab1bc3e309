#include "agent/common/catalog.h"

#include <string.h>

const char *const level_names[] = {"quick", "smoke", "full", NULL};

#define X(name, level, summary) #name,
const char *const probe_names[] = {PROBES(X) NULL};
#undef X

#define X(id, name) name,
const char *const fault_names[] = {"none", SIMULATED_FAULTS(X) NULL};
#undef X

#define X(name, level, summary) {#name, level, summary},
const struct catalog_entry catalog[PROBE_COUNT] = {PROBES(X)};
#undef X

int name_index(const char *const names[], const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}
