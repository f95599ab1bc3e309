#include "agent/common/bus.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *read_attribute(const char *directory, const char *name, char *text, size_t size)
{
    const int parent = open(directory, O_PATH | O_CLOEXEC);
    const int fd = openat(parent, name, O_RDONLY | O_CLOEXEC);
    const ssize_t got = read(fd, text, size - 1);

    close(fd);
    close(parent);
    text[got > 0 ? got : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return text;
}

/* The last part of where a link in the device's folder leads, or NULL. */
static const char *link_name(const char *device, const char *link, char target[static PATH_MAX])
{
    const int parent = open(device, O_PATH | O_CLOEXEC);
    const ssize_t size = readlinkat(parent, link, target, PATH_MAX - 1);

    close(parent);
    if (size <= 0)
        return NULL;
    target[size] = '\0';
    return basename(target);
}

static bool is_nvidia_gpu(const char *device)
{
    char text[PATH_MAX];

    return strcmp(read_attribute(device, "vendor", text, sizeof text), "0x10de") == 0 &&
           strncmp(read_attribute(device, "class", text, sizeof text), "0x03", 4) == 0 &&
           !link_name(device, "physfn", text);
}

void bus_scan(const char *root, struct bus *bus)
{
    char path[PATH_MAX];
    glob_t devices;

    bus->count = 0;
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/*", root);
    if (glob(path, 0, NULL, &devices) != 0)
        return;
    for (size_t i = 0; i < devices.gl_pathc && bus->count < BUS_MAX_GPUS; i++) {
        const char *device = devices.gl_pathv[i];

        if (!is_nvidia_gpu(device))
            continue;
        struct bus_gpu *gpu = &bus->gpus[bus->count++];
        const char *driver = link_name(device, "driver", path);
        snprintf(gpu->address, sizeof gpu->address, "%s", basename(device));
        snprintf(gpu->driver, sizeof gpu->driver, "%s", driver ? driver : "none");
    }
    globfree(&devices);
}

bool bus_gpu_is_reserved(const struct bus_gpu *gpu)
{
    /* Variant drivers such as nvgrace_gpu_vfio_pci count too. */
    return strstr(gpu->driver, "vfio") || strcmp(gpu->driver, "pci-stub") == 0;
}
