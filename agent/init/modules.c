#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/init/init.h"

static bool load_module(const char *path, const char *parameters)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool loaded = (fd >= 0 && syscall(SYS_finit_module, fd, parameters, 0) == 0) ||
                        errno == EEXIST || complain("cannot load %s", path);

    close(fd);
    return loaded;
}

bool load_modules(const char *list, const char *parameters)
{
    FILE *file = fopen(list, "re");
    char path[PATH_MAX];
    bool loaded = true;

    if (!file)
        return complain("cannot read %s", list);
    while (fgets(path, sizeof path, file)) {
        char all[sizeof path + 64];

        path[strcspn(path, "\n")] = '\0';
        char *own = path + strcspn(path, " ");
        snprintf(all, sizeof all, "%s %s", own, parameters);
        *own = '\0';
        loaded &= load_module(path, all);
    }
    fclose(file);
    return loaded;
}
