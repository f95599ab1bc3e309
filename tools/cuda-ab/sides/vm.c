/* A throwaway appliance guest. */
#include <unistd.h>

#include "agent/common/bus.h"
#include "base/files.h"
#include "base/paths.h"
#include "guest/channel.h"
#include "guest/console.h"
#include "guest/definition.h"
#include "guest/hypervisor.h"
#include "guest/socket.h"
#include "sides/side.h"

#define BOOT_LIMIT_MS 120000
#define SHUTDOWN_LIMIT_MS 2000

struct vm {
    Workspace *workspace;
    Hypervisor *hypervisor;
    Console *console;
    int agent;
    bool responsive; /* its init will end the guest when we hang up */
};

static bool check(const struct side *side, GError **error)
{
    g_autoptr(GString) cards = g_string_new(NULL);
    struct bus bus;

    if (side->request->simulate)
        return true;
    bus_scan(host_root(), &bus);
    if (bus.count == 0)
        return fail(error, EXIT_UNJUDGED, NO_GPU_MESSAGE);
    for (size_t i = 0; i < bus.count; i++)
        g_string_append_printf(cards, "\n  %s (driver: %s)", bus.gpus[i].address,
                               bus.gpus[i].driver);
    return fail(error, EXIT_UNJUDGED,
                "no card goes to a guest unless --gpu names it. This machine has:%s\n"
                "To pass one through: cuda-ab run --gpu %s\n"
                "To probe them where they are: cuda-ab run local",
                cards->str, bus.gpus[0].address);
}

static void attach_text(struct side *side, const char *name, char *text)
{
    if (text)
        side_result_attach(side->result, name, g_bytes_new_take(text, strlen(text)));
}

static bool start(struct side *side, const Appliance *appliance, struct deadline deadline,
                  GError **error)
{
    struct vm *vm = side->state;
    g_autofree char *agent_path = g_build_filename(vm->workspace->path, "agent", NULL);
    g_autofree char *console_path = g_build_filename(vm->workspace->path, "console", NULL);
    const struct definition definition = {
        .name = vm->workspace->name,
        .appliance = appliance,
        .agent_socket = agent_path,
        .console_socket = console_path,
        .kvm = hypervisor_kvm_works(),
        .ends_itself = !side->request->uri,
    };
    char *xml = definition_xml(&definition);

    attach_text(side, "domain.xml", xml);
    side->result->description =
        g_strdup_printf("QEMU guest under %s", definition.kvm ? "KVM" : "TCG");

    g_auto(Fd) agent = socket_listen(agent_path, error);
    g_auto(Fd) console = agent < 0 ? -1 : socket_listen(console_path, error);
    if (console < 0 || !hypervisor_start(vm->hypervisor, xml, deadline, error))
        return false;
    const int serial = socket_accept(console, error);
    if (serial < 0)
        return false;
    vm->console = console_record(serial);
    vm->agent = socket_accept(agent, error);
    return vm->agent >= 0;
}

static bool open_side(struct side *side, struct deadline deadline, GError **error)
{
    struct vm *vm = side->state = g_new(struct vm, 1);

    *vm = (struct vm){.agent = -1};
    g_autoptr(Appliance) appliance = appliance_get(deadline, error);
    if (!appliance || !(vm->workspace = workspace_create(error)))
        return false;
    const struct deadline boot = deadline_at_most(deadline, BOOT_LIMIT_MS);
    vm->hypervisor = hypervisor_connect(side->request->uri, vm->workspace, boot, error);
    return vm->hypervisor && start(side, appliance, boot, error) &&
           channel_await_hello(vm->agent, boot, error);
}

static char *put(struct side *side, const char *path, struct deadline deadline, GError **error)
{
    const struct vm *vm = side->state;

    return channel_put(vm->agent, path, deadline, error);
}

static bool run(struct side *side, char *const argv[], struct deadline deadline, output_fn receive,
                void *context, struct ending *ending, GError **error)
{
    struct vm *vm = side->state;

    vm->responsive = channel_run(vm->agent, argv, deadline, receive, context, ending, error);
    return vm->responsive;
}

static bool close_side(struct side *side, GError **error)
{
    g_autofree struct vm *vm = g_steal_pointer(&side->state);
    bool closed = true;

    /* A guest that ends itself is gone in a few ms. libvirt would look only every 200 ms. */
    if (vm->agent >= 0)
        close(vm->agent);
    if (vm->console)
        side_result_attach(
            side->result, "console.log",
            console_finish(
                vm->console,
                deadline_in(vm->responsive && !side->request->uri ? SHUTDOWN_LIMIT_MS : 0, -1)));
    if (vm->hypervisor) {
        attach_text(side, "qemu.log", hypervisor_log(vm->hypervisor));
        closed = hypervisor_close(vm->hypervisor, error);
    }
    if (vm->workspace)
        workspace_remove(vm->workspace);
    return closed;
}

const struct side_kind vm_side = {
    .name = "vm",
    .throwaway = true,
    .check = check,
    .open = open_side,
    .put = put,
    .run = run,
    .close = close_side,
};
