#include "guest/memory.h"

#define AVAILABLE "MemAvailable:"

bool memory_check(double needed_mib, GError **error)
{
    g_autofree char *facts = NULL;
    const char *line =
        g_file_get_contents("/proc/meminfo", &facts, NULL, NULL) ? strstr(facts, AVAILABLE) : NULL;

    if (!line)
        return true;
    const double spare_mib = g_ascii_strtod(line + strlen(AVAILABLE), NULL) / 1024;
    return needed_mib <= spare_mib ||
           fail(error, EXIT_INCOMPLETE,
                "it needs %.0f MiB of memory, and this host has %.0f to spare", needed_mib,
                spare_mib);
}
