#include "agent/harness/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/common/process.h"

/* An answer that came in time must be read even after another worker has used the time up. */
#define LAST_LOOK_MS 10

static _Noreturn void serve(int socket)
{
    struct job job;

    while (TEMP_FAILURE_RETRY(recv(socket, &job, sizeof job, 0)) == sizeof job) {
        subject = job.subject;
        line_select_block(job.block);
        const struct outcome result = job.run();
        send(socket, &result, sizeof result, MSG_NOSIGNAL);
    }
    exit(0);
}

/* Returns 0 or errno. */
static int start(struct worker *worker)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    const pid_t pid = process_fork();
    const int error = errno;
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        serve(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error;
    }
    worker->pid = pid;
    worker->socket = ends[0];
    return 0;
}

static void allow(struct worker *worker, int64_t allowed_ms)
{
    worker->allowed_ms = allowed_ms;
    worker->deadline = deadline_in(allowed_ms, -1);
}

void worker_begin(struct worker *worker, const struct job *job, int64_t allowed_ms)
{
    allow(worker, allowed_ms);
    worker->start_error = worker->pid ? 0 : start(worker);
    if (worker->pid)
        send(worker->socket, job, sizeof *job, MSG_NOSIGNAL);
}

struct outcome worker_await(struct worker *worker)
{
    struct outcome result;

    if (worker->start_error)
        return outcome(VERDICT_BLOCKED, "cannot fork: %s", strerror(worker->start_error));
    if (deadline_left_ms(worker->deadline) < LAST_LOOK_MS)
        worker->deadline = deadline_in(LAST_LOOK_MS, -1);
    if (read_all(worker->socket, &result, sizeof result, worker->deadline) == WAIT_OK)
        return result;
    STEP_TRY(worker_reap(worker));
    return outcome(VERDICT_FAIL, "crashed: left without an answer");
}

void worker_dismiss(struct worker *worker, int64_t allowed_ms)
{
    allow(worker, allowed_ms);
    /* Closing would not reach it: workers that were forked later hold this end too. */
    if (worker->pid)
        shutdown(worker->socket, SHUT_WR);
}

struct outcome worker_reap(struct worker *worker)
{
    if (!worker->pid)
        return PASSED;
    const struct ending ending = process_finish(worker->pid, worker->deadline);
    close(worker->socket);
    worker->pid = 0;

    if (ending.kind == ENDED_SIGNAL)
        return outcome(VERDICT_FAIL, "crashed: %s (signal %d)", strsignal(ending.value),
                       ending.value);
    if (ending.kind != ENDED_EXIT)
        return outcome(VERDICT_FAIL, "hung: killed after %.1f s",
                       (double)worker->allowed_ms / 1000);
    if (ending.value != 0)
        return outcome(VERDICT_FAIL, "crashed: exit code %d", ending.value);
    return PASSED;
}
