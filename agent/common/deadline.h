/* Waiting that always ends. Shared by the probes, the guest's init and the orchestrator. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct deadline {
    int64_t at_ms;
    int cancel_fd; /* ends the wait early once it is readable or hung up; -1 for none */
};

enum wait_result {
    WAIT_OK,
    WAIT_TIMED_OUT,
    WAIT_CANCELLED,
    WAIT_CLOSED, /* the other end is gone */
};

int64_t now_ms(void);
struct deadline deadline_in(int64_t ms, int cancel_fd);
struct deadline deadline_at_most(struct deadline outer, int64_t ms);
int64_t deadline_left_ms(struct deadline deadline);

/* With an fd of -1 this is a sleep that can be cancelled. */
enum wait_result wait_for(int fd, short events, struct deadline deadline);

/* For the deadline to hold while writing, fd must be non-blocking. */
enum wait_result read_all(int fd, void *data, size_t size, struct deadline deadline);
enum wait_result write_all(int fd, const void *data, size_t size, struct deadline deadline);
