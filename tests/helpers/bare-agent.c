/*
 * The least that copies a probe through qemu-guest-agent and runs it: no clean-up, no limits, no
 * streaming. The benchmark holds domain: against it. Usage: bare-agent URI DOMAIN PROBE
 */
#include <libvirt/libvirt-qemu.h>
#include <stdlib.h>

#include "base/json.h"

#define PIECE_BYTES ((size_t)128 << 10)

static virDomainPtr domain;

/* Nothing is freed, since the program is soon over. */
G_GNUC_PRINTF(2, 3) static Json *ask(const char *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *question = g_strdup_printf("{\"execute\": \"guest-%s\", \"arguments\": {%s}}", command,
                                     g_strdup_vprintf(format, arguments));
    va_end(arguments);
    const char *answer = virDomainQemuAgentCommand(domain, question, 60, 0);
    if (!answer)
        exit(1);
    return json_object_object_get(json_tokener_parse(answer), "return");
}

static int number(const Json *object, const char *key)
{
    return json_object_get_int(json_object_object_get(object, key));
}

int main(int argc, char **argv)
{
    char *probe = NULL;
    size_t size = 0;

    if (argc != 4 || !g_file_get_contents(argv[3], &probe, &size, NULL))
        return 2;
    domain = virDomainLookupByName(virConnectOpen(argv[1]), argv[2]);
    const int file =
        json_object_get_int(ask("file-open", "\"path\": \"/tmp/bare\", \"mode\": \"w\""));
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        ask("file-write", "\"handle\": %d, \"buf-b64\": \"%s\"", file,
            g_base64_encode((unsigned char *)probe + done, MIN(size - done, PIECE_BYTES)));
    ask("file-close", "\"handle\": %d", file);

    const int pid = number(ask("exec", "\"path\": \"/bin/sh\", \"capture-output\": true, \"arg\": "
                                       "[\"-c\", \"chmod +x /tmp/bare; exec /tmp/bare smiley\"]"),
                           "pid");
    for (;;) {
        g_usleep(10000);
        const Json *status = ask("exec-status", "\"pid\": %d", pid);
        if (number(status, "exited"))
            return number(status, "exitcode") || number(status, "signal");
    }
}
