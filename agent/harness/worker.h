/*
 * A process that talks to the driver. Its parent never does, so the parent can always fork another
 * one, and survives whatever a driver does to this one. Beginning and awaiting are apart, so that
 * several workers can be busy at once.
 */
#pragma once

#include <sys/types.h>

#include "agent/common/deadline.h"
#include "agent/harness/probe.h"

struct job {
    struct outcome (*run)(void); /* the worker is a fork, so the address holds there */
    struct subject subject;
    size_t block; /* where its lines go */
};

struct worker {
    pid_t pid; /* 0 when there is none */
    int socket;
    int start_error;
    int64_t allowed_ms;
    struct deadline deadline;
};

/* Starts the process too, if there is none. */
void worker_begin(struct worker *worker, const struct job *job, int64_t allowed_ms);

/* The job's outcome. A worker that crashed or hung is gone afterwards. */
struct outcome worker_await(struct worker *worker);

/* Tells it to end. It can still crash or hang while CUDA shuts down, which worker_reap() tells. */
void worker_dismiss(struct worker *worker, int64_t allowed_ms);
struct outcome worker_reap(struct worker *worker);
