/* qemu-guest-agent, through libvirt. Nothing that the guest answers is trusted. */
#pragma once

#include <libvirt/libvirt.h>

#include "agent/common/process.h"
#include "base/error.h"

#define QGA_PORT_NAME "org.qemu.guest_agent.0"

typedef struct qga Qga;

/* Holds its own reference to the domain. */
Qga *qga_new(virDomainPtr domain);
void qga_free(Qga *qga);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Qga, qga_free)

/* An error with EXIT_INCOMPLETE means that no agent is there yet, or that it refuses. */
bool qga_ping(Qga *qga, struct deadline deadline, GError **error);

/* Whether the last call failed for want of an answer, so that another would only wait as long. */
bool qga_is_silent(const Qga *qga);

/* A script for the guest's sh, and what became of it. */
typedef struct script {
    const char *text;
    const char *const *arguments;
    const void *input;
    size_t input_size; /* QGA_MAX_INPUT at most */

    int64_t pid;
    bool ended;
    int exit_code;
    char *output;
    char *complaint; /* the end of its standard error */
} Script;

#define QGA_MAX_INPUT ((size_t)1 << 20)

void script_clear(Script *script);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, script_clear)

bool qga_start(Qga *qga, Script *script, struct deadline deadline, GError **error);
bool qga_look_at(Qga *qga, Script *script, struct deadline deadline, GError **error);

/* The sleep between two looks, which grows with the time since the start. what: "it finished". */
bool qga_pause(int64_t started_ms, const char *what, struct deadline deadline, GError **error);

/* Starts it and waits for it. Any exit but 0 is an error. what: "make a folder". */
bool qga_run(Qga *qga, Script *script, const char *what, struct deadline deadline, GError **error);

/* Copies a program into a folder of the guest, and returns its path there. */
char *qga_put(Qga *qga, const char *path, const char *directory, struct deadline deadline,
              GError **error);

/* Follows one growing file. qga_read() appends what is new, up to QGA_MAX_INPUT at a time. */
bool qga_open(Qga *qga, const char *path, struct deadline deadline, GError **error);
bool qga_read(Qga *qga, GString *data, struct deadline deadline, GError **error);
bool qga_close(Qga *qga, struct deadline deadline, GError **error);
