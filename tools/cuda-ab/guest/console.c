#include "guest/console.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "guest/last_words.h"

#define LOOKED_BACK_BYTES 64
#define LAST_WORDS_MS 1000
#define KEPT_BYTES ((size_t)1 << 20)

struct console {
    int fd;
    int agent;
    GString *text;
    GThread *reader;
};

static void *read_until_hung_up(void *data)
{
    Console *console = data;
    struct deadline deadline = deadline_in(G_MAXINT, -1);
    char block[4096];

    /* console_finish() ends this wait, if QEMU does not. */
    while (wait_for(console->fd, POLLIN, deadline) == WAIT_OK) {
        const ssize_t got = read(console->fd, block, sizeof block);

        if (got <= 0)
            break;
        g_string_append_len(console->text, block, got);
        const size_t fresh = MIN(console->text->len, (size_t)got + LOOKED_BACK_BYTES);
        if (last_words_cause(console->text->str + console->text->len - fresh, fresh))
            deadline = deadline_at_most(deadline, LAST_WORDS_MS);
        if (console->text->len > 2 * KEPT_BYTES)
            g_string_erase(console->text, 0, KEPT_BYTES);
    }
    if (deadline_left_ms(deadline) == 0)
        shutdown(console->agent, SHUT_RDWR);
    return NULL;
}

Console *console_record(int fd, int agent)
{
    Console *console = g_new(Console, 1);

    console->fd = fd;
    console->agent = agent;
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
