#include "guest/socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/files.h"

int socket_listen(const char *path, GError **error)
{
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0)
        return g_steal_fd(&fd);
    (void)fail_errno(error, "cannot listen on %s", path);
    return -1;
}

int socket_accept(int listener, GError **error)
{
    const int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0)
        (void)fail_errno(error, "%s", "QEMU did not connect: a vm side needs QEMU on this machine");
    return fd;
}
