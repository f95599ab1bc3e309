#include "causes/host_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/paths.h"

#define MAX_BYTES ((size_t)4 << 20)

int host_log_open(void)
{
    g_autofree char *path = g_strconcat(host_root(), "/dev/kmsg", NULL);
    const int log = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (log >= 0)
        lseek(log, 0, SEEK_END);
    return log;
}

/* A record is "priority,sequence,microseconds,flags;text", and then indented lines of no interest.
 */
static void append_as_dmesg(GString *text, const char *record)
{
    g_auto(GStrv) head = g_strsplit(record, ",", 4);
    const char *message = strchr(record, ';');

    if (*record != ' ' && message && g_strv_length(head) == 4)
        g_string_append_printf(text, "[%12.6f] %s\n", strtod(head[2], NULL) / 1e6, message + 1);
}

void host_log_attach(int log, Result *result)
{
    char block[8192];

    if (log < 0 || result->side_count == 0 || result_exit_code(result) == EXIT_PASSED)
        return;
    GString *text = g_string_new(NULL);
    while (text->len < MAX_BYTES) {
        const ssize_t got = read(log, block, sizeof block - 1);

        /* The kernel overwrote some records, and goes on with the oldest that it has. */
        if (got < 0 && errno == EPIPE)
            continue;
        if (got <= 0)
            break;
        block[got] = '\0';
        for (char *rest = block, *record; (record = strsep(&rest, "\n"));)
            append_as_dmesg(text, record);
    }
    side_result_attach(&result->sides[result->side_count - 1], HOST_LOG,
                       g_string_free_to_bytes(text));
}
