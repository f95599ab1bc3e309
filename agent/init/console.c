/* What the guest leaves on its console for whoever has to find a cause. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/klog.h>

#include "agent/init/init.h"

#define SYSLOG_ACTION_READ_ALL 3

bool complain(const char *format, ...)
{
    const char *cause = strerror(errno);
    char what[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "cuda-ab-agent: %s: %s\n", what, cause);
    return false;
}

void show_kernel_log(void)
{
    static char log[256 * 1024];
    const int size = klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof log - 1);
    char *rest = NULL;

    log[size > 0 ? size : 0] = '\0';
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *level_end = strchr(line, '>');

        fprintf(stderr, "%s\n", line[0] == '<' && level_end ? level_end + 1 : line);
    }
}
