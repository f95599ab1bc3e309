#include "agent/common/sanitizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool sanitizer_find(char path[static PATH_MAX])
{
    const char *toolkit = getenv("CUDA_HOME");

    for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
        const int length = (int)strcspn(folder, ":");

        snprintf(path, PATH_MAX, "%.*s/" SANITIZER_NAME, length, folder);
        if (is_program(path))
            return true;
        folder += length;
    }
    snprintf(path, PATH_MAX, "%s/bin/" SANITIZER_NAME, toolkit ? toolkit : "/usr/local/cuda");
    return is_program(path);
}
