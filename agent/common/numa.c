#include "agent/common/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/common/pci.h"

#define MAX_NODES 64

/* "0-15,32-47" */
static void parse_cpus(const char *list, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (char *next = NULL; *list; list = next + (*next != '\0')) {
        const unsigned long first = strtoul(list, &next, 10);
        const unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;

        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
    }
}

void numa_move_near(const char *root, const char *address)
{
    static _Thread_local cpu_set_t allowed;
    char device[PATH_MAX];
    char text[1024];
    cpu_set_t near;

    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return;
    snprintf(device, sizeof device, "%s/sys/bus/pci/devices/%s", root, address);
    parse_cpus(read_attribute(device, "local_cpulist", text, sizeof text), &near);
    CPU_AND(&near, &near, &allowed);
    sched_setaffinity(0, sizeof near, CPU_COUNT(&near) > 0 ? &near : &allowed);

    const long node =
        *read_attribute(device, "numa_node", text, sizeof text) ? strtol(text, NULL, 10) : -1;
    /* An empty mask prefers the node of whichever CPU asks. */
    const unsigned long nodes = node >= 0 && node < MAX_NODES ? 1UL << node : 0;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, &nodes, MAX_NODES + 1);
}
