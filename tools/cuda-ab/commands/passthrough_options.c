#include "commands/passthrough_options.h"

#include "agent/common/bus.h"

#define MAX_CYCLES 1000

static struct {
    GStrv gpus;
    char *firmware;
    gboolean together, hotplug;
    int cycles, expected_gpus;
} given;

const GOptionEntry passthrough_options[] = {
    {"gpu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.gpus,
     "The card to give to the guest, or all; may be repeated", "ADDRESS"},
    {"expect-gpus", 0, 0, G_OPTION_ARG_INT, &given.expected_gpus,
     "Fail if the machine has fewer GPUs than this", "N"},
    {"together", 0, 0, G_OPTION_ARG_NONE, &given.together,
     "Put the cards in one guest, with the board's NVSwitches", NULL},
    {"cycles", 0, 0, G_OPTION_ARG_INT, &given.cycles, "Boot each card's guest this many times",
     "N"},
    {"hotplug", 0, 0, G_OPTION_ARG_NONE, &given.hotplug,
     "Attach and detach the card while the guest runs", NULL},
    {"firmware", 0, 0, G_OPTION_ARG_FILENAME, &given.firmware,
     "The appliance's firmware: bios (the default) or uefi", "NAME"},
    {0},
};

void passthrough_options_reset(void)
{
    g_free(given.firmware);
    given = (__typeof__(given)){.cycles = 1};
}

bool passthrough_options_take(struct request *request, GError **error)
{
    g_auto(GStrv) lists = g_steal_pointer(&given.gpus);
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : NULL;

    if (joined && !*joined)
        return fail(error, EXIT_UNJUDGED, "--gpu takes an address or all, and was given nothing");
    request->gpus = joined ? g_strsplit(joined, ",", -1) : NULL;
    request->expected_gpus = given.expected_gpus;
    request->cycles = given.cycles;
    request->together = given.together;
    request->hotplug = given.hotplug;
    request->uefi = g_strcmp0(given.firmware, "uefi") == 0;
    if (given.firmware && !request->uefi && !g_str_equal(given.firmware, "bios"))
        return fail(error, EXIT_UNJUDGED, "--firmware takes bios or uefi, not '%s'",
                    given.firmware);
    if (given.cycles < 1 || given.cycles > MAX_CYCLES)
        return fail(error, EXIT_UNJUDGED, "--cycles takes 1 to %d", MAX_CYCLES);
    if (given.expected_gpus < 0 || given.expected_gpus > BUS_MAX_GPUS)
        return fail(error, EXIT_UNJUDGED, "--expect-gpus takes 0 to %d", BUS_MAX_GPUS);
    if (request->gpus && request->simulate)
        return fail(error, EXIT_UNJUDGED,
                    "--gpu names a real card, so it cannot go with --simulate");
    return true;
}
