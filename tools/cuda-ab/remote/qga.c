#include "remote/qga.h"

#include <libvirt/libvirt-qemu.h>
#include <libvirt/virterror.h>

#include "base/json.h"
#include "base/lifetime.h"
#include "base/tool.h"
#include "remote/caller.h"

#define ANSWER_LIMIT_S 30
#define SHORTEST_PAUSE_MS 20
#define LONGEST_PAUSE_MS 200

/*
 * A message has to fit in a Unix socket's 208 KiB at once, after base64. With libvirt 9.0, one that
 * does not is never answered, and the agent is out of reach until the call times out.
 */
#define WRITE_BYTES ((size_t)128 << 10)

struct qga {
    struct caller caller;
    virDomainPtr domain;
    char *question;
    char *answer;
    bool answered_once;
    bool silent;
    int state; /* a virDomainState after a failure, or -1 if libvirt cannot tell */
};

Qga *qga_new(virDomainPtr domain)
{
    Qga *qga = g_new(Qga, 1);

    virDomainRef(domain);
    *qga = (Qga){.domain = domain};
    caller_init(&qga->caller, qga, NULL);
    return qga;
}

void qga_free(Qga *qga)
{
    if (!caller_finish(&qga->caller))
        return;
    virDomainFree(qga->domain);
    g_free(qga->question);
    g_free(qga->answer);
    g_free(qga);
}

bool qga_is_silent(const Qga *qga)
{
    return qga->silent;
}

static bool call_ask(void *owner)
{
    Qga *qga = owner;

    g_free(qga->answer);
    qga->answer = virDomainQemuAgentCommand(qga->domain, qga->question, ANSWER_LIMIT_S, 0);
    return qga->answer != NULL;
}

static bool call_state(void *owner)
{
    Qga *qga = owner;

    if (virDomainGetState(qga->domain, &qga->state, NULL, 0) < 0)
        qga->state = virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ? VIR_DOMAIN_SHUTOFF : -1;
    return true;
}

/* libvirt's own message says that the agent is gone, and not why. */
static bool explain(Qga *qga, struct deadline deadline, GError **error)
{
    g_autofree char *failure = g_strdup(qga->caller.failure);
    const int code = qga->caller.code;

    if (code == VIR_ERR_ARGUMENT_UNSUPPORTED)
        return fail(error, EXIT_INCOMPLETE, "the domain has no channel named " QGA_PORT_NAME);
    if (strstr(failure, "has been disabled") || strstr(failure, "not allowed"))
        return fail(error, EXIT_INCOMPLETE,
                    "the guest's agent is set to refuse exec and file calls, as RHEL's is. Allow "
                    "them, or use ssh: (%s)",
                    failure);
    if (strstr(failure, "unable to execute QEMU agent command"))
        return fail(error, EXIT_INCOMPLETE, "the guest's agent refused: %.300s", failure);
    qga->silent = true;
    /* The agent's socket closes a moment before libvirt learns that QEMU has ended. */
    if (qga->answered_once)
        wait_for(-1, 0, deadline_at_most(deadline, 1000));
    if (!caller_run(&qga->caller, call_state, "read the domain's state", deadline, error))
        return false;
    if (qga->state < 0)
        return fail(error, EXIT_FAILED, "the connection to libvirt was lost: %s", failure);
    if (qga->state != VIR_DOMAIN_RUNNING)
        return fail(error, EXIT_FAILED, "the guest %s during the run",
                    qga->state == VIR_DOMAIN_CRASHED  ? "crashed"
                    : qga->state == VIR_DOMAIN_PAUSED ? "was paused"
                                                      : "was destroyed or shut down");
    if (qga->answered_once)
        return fail(error, EXIT_FAILED, "the guest stopped answering: %s", failure);
    return fail(error, EXIT_INCOMPLETE, "no qemu-guest-agent answers in the guest: %s", failure);
}

/* Takes the arguments. Returns the answer's "return", or an empty object. */
static Json *ask(Qga *qga, const char *command, Json *arguments, struct deadline deadline,
                 GError **error)
{
    g_autoptr(Json) question = json_object_new_object();
    g_autoptr(GError) problem = NULL;

    json_object_object_add(question, "execute", json_object_new_string(command));
    json_object_object_add(question, "arguments", arguments);
    if (qga->caller.stuck) {
        (void)fail(error, EXIT_FAILED, "the guest stopped answering");
        return NULL;
    }
    g_free(qga->question);
    qga->question =
        g_strdup(json_object_to_json_string_ext(question, JSON_C_TO_STRING_NOSLASHESCAPE));
    const bool asked = caller_run(&qga->caller, call_ask, "get an answer from the guest's agent",
                                  deadline, &problem);
    qga->silent = qga->caller.stuck;
    if (!asked) {
        if (qga->caller.stuck || !qga->caller.failure || lifetime_interrupted())
            g_propagate_error(error, g_steal_pointer(&problem));
        else
            explain(qga, deadline, error);
        return NULL;
    }
    qga->answered_once = true;
    g_autoptr(Json) answer = json_tokener_parse(qga->answer);
    Json *value = json_object_object_get(answer, "return");
    return value ? json_object_get(value) : json_object_new_object();
}

static Json *with_number(const char *key, int64_t number)
{
    Json *arguments = json_object_new_object();

    json_object_object_add(arguments, key, json_object_new_int64(number));
    return arguments;
}

static void append_decoded(GString *data, const Json *answer, const char *key)
{
    const char *encoded = json_text(answer, key);
    size_t size = 0;
    g_autofree unsigned char *bytes = g_base64_decode(encoded ? encoded : "", &size);

    g_string_append_len(data, (const char *)bytes, (gssize)size);
}

bool qga_ping(Qga *qga, struct deadline deadline, GError **error)
{
    g_autoptr(Json) answer = ask(qga, "guest-ping", json_object_new_object(), deadline, error);

    return answer != NULL;
}

void script_clear(Script *script)
{
    g_free(script->output);
    g_free(script->complaint);
}

bool qga_start(Qga *qga, Script *script, struct deadline deadline, GError **error)
{
    Json *arguments = json_object_new_object();
    Json *words = json_object_new_array();

    json_object_array_add(words, json_object_new_string("-c"));
    json_object_array_add(words, json_object_new_string(script->text));
    json_object_array_add(words, json_object_new_string("cuda-ab"));
    for (const char *const *word = script->arguments; *word; word++)
        json_object_array_add(words, json_object_new_string(*word));
    json_object_object_add(arguments, "path", json_object_new_string("/bin/sh"));
    json_object_object_add(arguments, "arg", words);
    json_object_object_add(arguments, "capture-output", json_object_new_boolean(true));
    g_autoptr(Json) answer = ask(qga, "guest-exec", arguments, deadline, error);
    script->pid = json_object_get_int64(json_object_object_get(answer, "pid"));
    return answer != NULL;
}

bool qga_look_at(Qga *qga, Script *script, struct deadline deadline, GError **error)
{
    g_autoptr(Json) answer =
        ask(qga, "guest-exec-status", with_number("pid", script->pid), deadline, error);
    g_autoptr(GString) complaint = g_string_new(NULL);

    script->ended = json_object_get_boolean(json_object_object_get(answer, "exited"));
    if (!script->ended)
        return answer != NULL;
    const Json *code = json_object_object_get(answer, "exitcode");
    GString *output = g_string_new(NULL);
    append_decoded(output, answer, "out-data");
    append_decoded(complaint, answer, "err-data");
    script->exit_code = code ? json_object_get_int(code) : -1;
    script->output = g_string_free(output, false);
    script->complaint = last_lines(complaint->str, complaint->len, 2);
    return true;
}

/* Each look costs the guest some time, which the latency probe would see. */
bool qga_pause(int64_t started_ms, const char *what, struct deadline deadline, GError **error)
{
    const int64_t pause = CLAMP((now_ms() - started_ms) / 8, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
    const enum wait_result waited = wait_for(-1, 0, deadline_at_most(deadline, pause));

    return (waited != WAIT_CANCELLED && deadline_left_ms(deadline) > 0) ||
           fail_wait(error, waited, what);
}

bool qga_run(Qga *qga, Script *script, const char *what, struct deadline deadline, GError **error)
{
    g_autofree char *event = g_strconcat("the guest could ", what, NULL);
    const int64_t started = now_ms();

    if (!qga_start(qga, script, deadline, error))
        return false;
    while (!script->ended)
        if (!qga_pause(started, event, deadline, error) ||
            !qga_look_at(qga, script, deadline, error))
            return false;
    return script->exit_code == 0 ||
           fail(error, EXIT_INCOMPLETE, "the guest cannot %s: %s", what, script->complaint);
}

bool qga_open(Qga *qga, const char *path, const char *mode, int64_t *handle,
              struct deadline deadline, GError **error)
{
    Json *arguments = json_object_new_object();

    json_object_object_add(arguments, "path", json_object_new_string(path));
    json_object_object_add(arguments, "mode", json_object_new_string(mode));
    g_autoptr(Json) answer = ask(qga, "guest-file-open", arguments, deadline, error);
    *handle = answer ? json_object_get_int64(answer) : QGA_NO_FILE;
    return answer != NULL;
}

bool qga_read(Qga *qga, int64_t handle, GString *data, struct deadline deadline, GError **error)
{
    Json *arguments = with_number("handle", handle);

    json_object_object_add(arguments, "count", json_object_new_int64(QGA_READ_BYTES));
    g_autoptr(Json) answer = ask(qga, "guest-file-read", arguments, deadline, error);
    append_decoded(data, answer, "buf-b64");
    return answer != NULL;
}

bool qga_close(Qga *qga, int64_t handle, GError **error)
{
    if (handle == QGA_NO_FILE || qga->silent)
        return true;
    g_autoptr(Json) answer = ask(qga, "guest-file-close", with_number("handle", handle),
                                 deadline_in(ANSWER_LIMIT_S * 1000, -1), error);
    return answer != NULL;
}

static bool write_file(Qga *qga, int64_t handle, GBytes *content, struct deadline deadline,
                       GError **error)
{
    size_t size = 0;
    const unsigned char *data = g_bytes_get_data(content, &size);

    for (size_t done = 0; done < size; done += WRITE_BYTES) {
        g_autofree char *encoded = g_base64_encode(data + done, MIN(size - done, WRITE_BYTES));
        Json *arguments = with_number("handle", handle);

        json_object_object_add(arguments, "buf-b64", json_object_new_string(encoded));
        g_autoptr(Json) answer = ask(qga, "guest-file-write", arguments, deadline, error);
        if (!answer)
            return false;
    }
    return true;
}

bool qga_write(Qga *qga, const char *there, GBytes *content, struct deadline deadline,
               GError **error)
{
    int64_t handle = QGA_NO_FILE;

    if (!qga_open(qga, there, "w", &handle, deadline, error))
        return false;
    const bool written = write_file(qga, handle, content, deadline, error);
    return qga_close(qga, handle, written ? error : NULL) && written;
}

char *qga_put(Qga *qga, const char *path, const char *directory, struct deadline deadline,
              GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    g_autofree char *there = g_build_filename(directory, basename(path), NULL);

    if (content && qga_write(qga, there, content, deadline, error))
        return g_steal_pointer(&there);
    g_prefix_error(error, "cannot copy %s in: ", basename(path));
    return NULL;
}
