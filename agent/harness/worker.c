#include "agent/harness/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/common/process.h"
#include "agent/harness/device.h"

/* Without persistence mode, starting CUDA sets up every card in the machine, at seconds each. */
#define START_LIMIT_MS 120000
#define STEP_LIMIT_MS 20000

struct request {
    enum {
        LIST,
        DESCRIBE,
        DESCRIBE_BRIEFLY,
        ATTACH,
        STEP,
    } kind;
    int gpu;
    struct outcome (*step)(void); /* the worker is a fork, so the address holds there */
};

struct reply {
    struct outcome outcome;
    struct bus listed;
};

static struct {
    pid_t pid; /* 0 when there is none */
    int socket;
    int attached_gpu;
} worker;

static struct reply answer(const struct request *request)
{
    struct reply reply = {0};

    if (request->kind == LIST)
        reply.outcome = device_list(&reply.listed);
    else if (request->kind == ATTACH)
        reply.outcome = device_attach(request->gpu);
    else if (request->kind == STEP)
        reply.outcome = request->step();
    else
        reply.outcome = device_describe(request->gpu, request->kind == DESCRIBE_BRIEFLY);
    return reply;
}

static _Noreturn void serve(int socket)
{
    struct request request;

    while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof request, 0)) == sizeof request) {
        const struct reply reply = answer(&request);

        send(socket, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    exit(0);
}

static bool start(void)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    const pid_t pid = process_fork();
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        serve(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    worker.pid = pid;
    worker.socket = ends[0];
    worker.attached_gpu = -1;
    return true;
}

/* Never more than half of what is left, so that the probes after a hang get their turn. */
static int64_t allowance_ms(struct deadline run, int64_t limit_ms)
{
    const int64_t half = deadline_left_ms(run) / 2;

    return half < limit_ms ? half : limit_ms;
}

static struct outcome finish(struct deadline deadline, int64_t allowed_ms)
{
    close(worker.socket);
    const struct ending ending = process_finish(worker.pid, deadline);
    worker.pid = 0;

    if (ending.kind == ENDED_SIGNAL)
        return outcome(VERDICT_FAIL, "crashed: %s (signal %d)", strsignal(ending.value),
                       ending.value);
    if (ending.kind != ENDED_EXIT)
        return outcome(VERDICT_FAIL, "hung: killed after %.1f s", (double)allowed_ms / 1000);
    if (ending.value != 0)
        return outcome(VERDICT_FAIL, "crashed: exit code %d", ending.value);
    return PASSED;
}

struct outcome worker_retire(struct deadline run)
{
    const int64_t allowed_ms = allowance_ms(run, STEP_LIMIT_MS);

    return worker.pid ? finish(deadline_in(allowed_ms, -1), allowed_ms) : PASSED;
}

static struct reply ask(struct request request, struct deadline run)
{
    const int64_t allowed_ms =
        allowance_ms(run, request.kind == STEP ? STEP_LIMIT_MS : START_LIMIT_MS);
    const struct deadline deadline = deadline_in(allowed_ms, -1);
    struct reply reply = {0};

    if (!worker.pid && !start())
        return (struct reply){.outcome =
                                  outcome(VERDICT_BLOCKED, "cannot fork: %s", strerror(errno))};
    send(worker.socket, &request, sizeof request, MSG_NOSIGNAL);
    if (read_all(worker.socket, &reply, sizeof reply, deadline) != WAIT_OK) {
        reply = (struct reply){.outcome = finish(deadline, allowed_ms)};
        if (reply.outcome.verdict == VERDICT_PASS)
            reply.outcome = outcome(VERDICT_FAIL, "crashed: left without an answer");
    } else if (reply.outcome.verdict == VERDICT_FAIL || reply.outcome.verdict == VERDICT_BLOCKED) {
        worker_retire(run);
    }
    return reply;
}

struct outcome worker_list_gpus(struct bus *listed, struct deadline run)
{
    const struct reply reply = ask((struct request){.kind = LIST}, run);

    *listed = reply.listed;
    return reply.outcome;
}

struct outcome worker_describe(int gpu, bool brief, struct deadline run)
{
    const struct request request = {.kind = brief ? DESCRIBE_BRIEFLY : DESCRIBE, .gpu = gpu};

    return ask(request, run).outcome;
}

struct outcome worker_run(struct outcome (*step)(void), int gpu, struct deadline run)
{
    if (!worker.pid || worker.attached_gpu != gpu) {
        const struct reply reply = ask((struct request){.kind = ATTACH, .gpu = gpu}, run);

        if (reply.outcome.verdict != VERDICT_PASS)
            return reply.outcome;
        worker.attached_gpu = gpu;
    }
    return ask((struct request){.kind = STEP, .step = step}, run).outcome;
}
