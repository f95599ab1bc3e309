#include "sides/versions.h"

#include "agent/common/bus.h"
#include "base/paths.h"

static char *attribute(const char *path)
{
    g_autofree char *root = g_strconcat(host_root(), "/", NULL);
    char text[256];

    return *read_attribute(root, path, text, sizeof text) ? g_strdup(g_strstrip(text)) : NULL;
}

static void record_guest(Result *result, const struct side_result *side)
{
    result->versions[VERSION_QEMU] = g_strdup(side->hypervisor);
    if (g_str_equal(side->name, "local") || !side->output || side->output->gpus->len == 0)
        return;
    const struct gpu *gpu = side->output->gpus->pdata[0];
    result->versions[VERSION_GUEST_KERNEL] = g_strdup(gpu_value(gpu, "GPU", "kernel"));
    result->versions[VERSION_GUEST_DRIVER] = g_strdup(gpu_value(gpu, "GPU", "driver"));
}

void versions_record(Result *result)
{
    char *driver = attribute("sys/module/nvidia/version");
    struct bus bus;

    bus_scan(host_root(), &bus);
    result->versions[VERSION_GPUS] = g_strdup_printf("%zu", bus.count);
    result->versions[VERSION_DRIVER] = driver ? driver : g_strdup("none");
    result->versions[VERSION_KERNEL] = attribute("proc/sys/kernel/osrelease");
    result->versions[VERSION_FIRMWARE] = attribute("sys/class/dmi/id/bios_version");
    result->versions[VERSION_MICROCODE] =
        attribute("sys/devices/system/cpu/cpu0/microcode/version");
    if (result->side_count > 0)
        record_guest(result, &result->sides[result->side_count - 1]);
}
