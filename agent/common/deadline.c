#include "agent/common/deadline.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct deadline deadline_in(int64_t ms, int cancel_fd)
{
    return (struct deadline){.at_ms = now_ms() + ms, .cancel_fd = cancel_fd};
}

struct deadline deadline_at_most(struct deadline outer, int64_t ms)
{
    const struct deadline inner = deadline_in(ms, outer.cancel_fd);

    return inner.at_ms < outer.at_ms ? inner : outer;
}

int64_t deadline_left_ms(struct deadline deadline)
{
    const int64_t left = deadline.at_ms - now_ms();

    return left > 0 ? left : 0;
}

enum wait_result wait_for(int fd, short events, struct deadline deadline)
{
    for (;;) {
        struct pollfd fds[] = {{.fd = fd, .events = events},
                               {.fd = deadline.cancel_fd, .events = POLLIN}};
        const int64_t left = deadline_left_ms(deadline);

        /* Before the poll, so that a peer that never stops talking cannot outlast the deadline. */
        if (left == 0)
            return WAIT_TIMED_OUT;
        if (poll(fds, 2, left < INT_MAX ? (int)left : INT_MAX) < 0 && errno != EINTR)
            return WAIT_CLOSED;
        if (fds[1].revents)
            return WAIT_CANCELLED;
        if (fds[0].revents & events)
            return WAIT_OK;
        if (fds[0].revents)
            return WAIT_CLOSED;
    }
}

static bool worth_retrying(ssize_t moved)
{
    return moved < 0 && (errno == EINTR || errno == EAGAIN);
}

enum wait_result read_all(int fd, void *data, size_t size, struct deadline deadline)
{
    for (size_t done = 0; done < size;) {
        const enum wait_result waited = wait_for(fd, POLLIN, deadline);

        if (waited != WAIT_OK)
            return waited;
        const ssize_t got = read(fd, (char *)data + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (!worth_retrying(got))
            return WAIT_CLOSED;
    }
    return WAIT_OK;
}

enum wait_result write_all(int fd, const void *data, size_t size, struct deadline deadline)
{
    for (size_t done = 0; done < size;) {
        const enum wait_result waited = wait_for(fd, POLLOUT, deadline);

        if (waited != WAIT_OK)
            return waited;
        const ssize_t put = write(fd, (const char *)data + done, size - done);
        if (put > 0)
            done += (size_t)put;
        else if (!worth_retrying(put))
            return WAIT_CLOSED;
    }
    return WAIT_OK;
}
