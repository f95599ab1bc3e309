#include "remote/settle.h"

/* Not the whole boot, which waits for minutes for a network that a throwaway guest lacks. */
static const char script[] =
    "tries=0; while [ $((tries += 1)) -le 240 ] && "
    "[ -n \"$(systemctl --no-legend list-jobs 'nvidia*' 'gpu-manager*' 'dkms*' 'akmods*' "
    "systemd-modules-load.service systemd-udev-trigger.service 2>/dev/null)\" ]; do sleep 0.5; "
    "done";

static bool discard(const char *data, size_t size, void *context)
{
    (void)data;
    (void)size;
    (void)context;
    return true;
}

bool settle(struct side *side, struct deadline deadline, GError **error)
{
    const char *argv[] = {"/bin/sh", "-c", script, NULL};
    struct ending ending;

    return side->kind->run(side, (char **)argv, deadline, discard, NULL, &ending, error);
}
