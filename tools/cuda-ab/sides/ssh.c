/*
 * Any machine that the user's ssh reaches. One session does it all: a script finds a folder, takes
 * the static agent from its input and starts it, and from then on the session carries the same
 * frames as an appliance's port. However the session ends, the agent stops what it runs and the
 * script removes the folder.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/files.h"
#include "base/lifetime.h"
#include "base/paths.h"
#include "base/tool.h"
#include "guest/channel.h"
#include "remote/scratch.h"
#include "sides/side.h"

#define LOGIN_LIMIT_MS 120000
#define HANG_UP_LIMIT_MS 10000
#define MAX_CHATTER_BYTES 65536
#define SSH_OWN_FAILURE 255

#define SCRIPT                                                                                     \
    "first=.x; tidy() { rm -rf \"$dir\"; }; trap exit HUP PIPE TERM; " SCRATCH_SCRIPT              \
    "trap tidy EXIT; "                                                                             \
    "head -c \"$2\" >\"$dir/.x\" && cd \"$dir\" && ./.x --serve"

struct ssh {
    pid_t pid;
    int session;    /* ssh's standard input and output */
    int complaints; /* its standard error */
    char *directory;
};

static const char *destination(const struct side *side)
{
    return g_str_has_prefix(side->result->name, "ssh://") ? side->result->name
                                                          : side_argument(side);
}

static bool check(const struct side *side, GError **error)
{
    const char *host = side_argument(side);

    if (!*host || *host == '-')
        return fail(error, EXIT_UNJUDGED, "ssh: takes [USER@]HOST");
    g_autofree char *client = tool_path("ssh", error);
    return client != NULL;
}

static bool may_prompt(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* BatchMode does not reach a jump host's ssh. With no terminal and no askpass, neither can ask. */
static void prepare_child(void *prompting)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!prompting)
        setsid();
}

static bool start_client(struct side *side, size_t agent_size, GError **error)
{
    struct ssh *ssh = side->state;
    const bool prompting = may_prompt();
    g_autofree char *room = scratch_needed_kib(side->request, 0);
    g_autofree char *command =
        g_strdup_printf("exec sh -c '%s' cuda-ab %s %zu", SCRIPT, room, agent_size);
    /* What scp turns off too, and a way to notice a peer that has vanished. */
    const char *argv[] = {"ssh",
                          "-T",
                          "-a",
                          "-x",
                          "-oClearAllForwardings=yes",
                          "-oRemoteCommand=none",
                          "-oPermitLocalCommand=no",
                          "-oControlMaster=no",
                          "-oServerAliveInterval=5",
                          "-oServerAliveCountMax=4",
                          prompting ? "-T" : "-oBatchMode=yes",
                          "--",
                          destination(side),
                          command,
                          NULL};
    g_auto(GStrv) environment = g_get_environ();
    int ends[2];

    if (!prompting)
        environment = g_environ_setenv(environment, "SSH_ASKPASS_REQUIRE", "never", true);
    /* A file that cannot grow never blocks the writer, and never fills our memory. */
    ssh->complaints = memfd_create("ssh", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ftruncate(ssh->complaints, MAX_CHATTER_BYTES) < 0 ||
        fcntl(ssh->complaints, F_ADD_SEALS, F_SEAL_GROW) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot start %s", "ssh");
    g_auto(Fd) theirs = ends[1];
    ssh->session = ends[0];
    fcntl(ssh->session, F_SETFL, O_NONBLOCK);
    return g_spawn_async_with_fds(NULL, (char **)argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                                  GINT_TO_POINTER(prompting), &ssh->pid, theirs, theirs,
                                  ssh->complaints, error);
}

/* The far end tidies up before it ends, so this waits for that. */
static struct ending hang_up(struct ssh *ssh, int64_t patience_ms)
{
    const struct deadline deadline = deadline_in(patience_ms, -1);
    char unread[16384];

    shutdown(ssh->session, SHUT_WR);
    while (read_all(ssh->session, unread, sizeof unread, deadline) == WAIT_OK)
        continue;
    const struct ending ending = process_finish(ssh->pid, deadline);
    ssh->pid = 0;
    return ending;
}

/* If the session is over, what ssh said of it replaces the error. Is false. */
static bool explain(struct ssh *ssh, GError **error)
{
    if (lifetime_interrupted() ||
        wait_for(ssh->session, POLLRDHUP, deadline_in(100, -1)) != WAIT_OK)
        return false;
    const struct ending ending = hang_up(ssh, HANG_UP_LIMIT_MS);
    g_autofree char *text = g_malloc0(MAX_CHATTER_BYTES);
    const ssize_t size = pread(ssh->complaints, text, MAX_CHATTER_BYTES, 0);
    g_autofree char *said = last_lines(text, (size_t)MAX(size, 0), 3);
    const bool own = ending.kind != ENDED_EXIT || ending.value == SSH_OWN_FAILURE;

    g_clear_error(error);
    if (own && !ssh->directory)
        return fail(error, EXIT_UNJUDGED, "ssh cannot log in: %s", said);
    if (own)
        return fail(error, EXIT_FAILED, "the ssh connection was lost during the run: %s",
                    *said ? said : "ssh gave no reason");
    return fail(error, ending.value > 128 ? EXIT_FAILED : EXIT_INCOMPLETE,
                "the session ended with exit code %d: %s", ending.value,
                *said ? said : "it gave no reason");
}

/* The user's shell may print anything first. Nothing follows the line until we send. */
static bool await_folder(struct side *side, struct deadline deadline, GError **error)
{
    struct ssh *ssh = side->state;
    g_autoptr(GString) text = g_string_new(NULL);

    while (text->len < MAX_CHATTER_BYTES) {
        char byte = '\0';
        const enum wait_result waited = read_all(ssh->session, &byte, 1, deadline);

        if (waited != WAIT_OK)
            return fail_wait(error, waited, "ssh had logged in");
        g_string_append_c(text, byte ? byte : ' ');
        if (byte == '\n' && scratch_parse(text->str, &side->machine, &ssh->directory))
            return true;
    }
    return fail(error, EXIT_FAILED, "the login printed more than %d KiB, and was stopped",
                MAX_CHATTER_BYTES >> 10);
}

static bool log_in(struct side *side, size_t agent_size, struct deadline deadline, GError **error)
{
    /* Two sides must not ask for passwords at once. */
    static GMutex terminal;
    g_autoptr(GMutexLocker) locked = may_prompt() ? g_mutex_locker_new(&terminal) : NULL;

    return start_client(side, agent_size, error) &&
           (await_folder(side, deadline, error) || explain(side->state, error));
}

static bool open_side(struct side *side, struct deadline deadline, GError **error)
{
    struct ssh *ssh = side->state = g_new(struct ssh, 1);
    g_autofree char *path = program_path("cuda-ab-agent", error);
    g_autoptr(GMappedFile) agent = path ? g_mapped_file_new(path, false, error) : NULL;

    *ssh = (struct ssh){.session = -1, .complaints = -1};
    if (!agent || !log_in(side, g_mapped_file_get_length(agent),
                          deadline_at_most(deadline, LOGIN_LIMIT_MS), error))
        return false;
    side->result->description = g_strdup("over ssh");
    /* If this fails, so does the wait that follows. */
    write_all(ssh->session, g_mapped_file_get_contents(agent), g_mapped_file_get_length(agent),
              deadline);
    return channel_await_hello(ssh->session, deadline, error) || explain(ssh, error);
}

static char *put(struct side *side, const char *path, struct deadline deadline, GError **error)
{
    struct ssh *ssh = side->state;
    char *stored = channel_put(ssh->session, path, deadline, error);

    if (!stored)
        explain(ssh, error);
    return stored;
}

static bool run(struct side *side, char *const argv[], struct deadline deadline, output_fn receive,
                void *context, struct ending *ending, GError **error)
{
    struct ssh *ssh = side->state;

    return channel_run(ssh->session, argv, deadline, receive, context, ending, error) ||
           explain(ssh, error);
}

static bool close_side(struct side *side, GError **error)
{
    g_autofree struct ssh *ssh = g_steal_pointer(&side->state);
    g_autofree char *directory = ssh->directory;
    const bool lingers =
        ssh->pid > 0 && hang_up(ssh, directory ? HANG_UP_LIMIT_MS : 0).kind != ENDED_EXIT;

    close(ssh->session);
    close(ssh->complaints);
    return !lingers || !directory ||
           fail(error, EXIT_INCOMPLETE, "the session did not end, so %s may be left there",
                directory);
}

const struct side_kind ssh_side = {
    .name = "ssh:",
    .has_shell = true,
    .check = check,
    .open = open_side,
    .put = put,
    .run = run,
    .close = close_side,
};
