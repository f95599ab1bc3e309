#include "guest/console.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define KEPT_BYTES ((size_t)1 << 20)

struct console {
    int fd;
    GString *text;
    GThread *reader;
};

static void *read_until_hung_up(void *data)
{
    Console *console = data;
    char block[4096];

    /* console_finish() ends this wait, if QEMU does not. */
    while (wait_for(console->fd, POLLIN, deadline_in(G_MAXINT, -1)) == WAIT_OK) {
        const ssize_t got = read(console->fd, block, sizeof block);

        if (got <= 0)
            break;
        g_string_append_len(console->text, block, got);
        if (console->text->len > 2 * KEPT_BYTES)
            g_string_erase(console->text, 0, KEPT_BYTES);
    }
    return NULL;
}

Console *console_record(int fd)
{
    Console *console = g_new(Console, 1);

    console->fd = fd;
    console->text = g_string_new(NULL);
    console->reader = g_thread_new("console", read_until_hung_up, console);
    return console;
}

GBytes *console_finish(Console *console, struct deadline deadline)
{
    wait_for(console->fd, POLLRDHUP, deadline);
    shutdown(console->fd, SHUT_RDWR);
    g_thread_join(console->reader);
    close(console->fd);

    GBytes *text = g_string_free_to_bytes(console->text);
    g_free(console);
    return text;
}
