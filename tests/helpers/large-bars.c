/*
 * Boots the guest that cuda-ab defines for eight H100s, with QEMU's pci-testdev standing in for
 * each, and runs the pci probe in it. Prints the probe's lines, and the console on standard error.
 *
 * Usage: large-bars bios|uefi CARD_GIB
 * The guest is sized for cards whose large BAR has CARD_GIB. The stand-ins always have 128.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/lifetime.h"
#include "base/paths.h"
#include "guest/channel.h"
#include "guest/definition.h"

#define CARDS 8
#define GIB ((uint64_t)1 << 30)
#define MIB ((uint64_t)1 << 20)

static GPtrArray *model_cards(uint64_t large_bar)
{
    GPtrArray *cards = g_ptr_array_new();

    for (int i = 0; i < CARDS; i++) {
        Card *card = g_new0(Card, 1);

        card->name = g_strdup_printf("0000:%d1:00.0", i);
        card->functions = g_ptr_array_new();
        g_ptr_array_add(card->functions, card->name);
        card->facts.numa_node = -1;
        card->facts.bars[2] = (struct pci_bar){.size = large_bar, .is_wide = true};
        card->facts.bars[4] = (struct pci_bar){.size = 32 * MIB, .is_wide = true};
        g_ptr_array_add(cards, card);
    }
    return cards;
}

/* A pci-testdev has one large BAR, so a second function brings the H100's small one. */
static void swap_in_stand_ins(xmlNode *domain)
{
    static const char device[] = "{\"driver\":\"pci-testdev\",\"bus\":\"pci.%u\",\"addr\":\"0.%d\","
                                 "\"multifunction\":true,\"membar\":%" G_GUINT64_FORMAT "}";
    g_autoptr(GPtrArray) addresses = xml_select(domain, "devices/hostdev/address");

    for (unsigned i = 0; i < addresses->len; i++) {
        xmlNode *address = addresses->pdata[i];

        xml_qemu_option(domain, "-device", device, xml_number(address, "bus"), 0, 128 * GIB);
        xml_qemu_option(domain, "-device", device, xml_number(address, "bus"), 1, 32 * MIB);
        xmlUnlinkNode(address->parent);
    }
}

static bool show(const char *data, size_t size, void *stream)
{
    return fwrite(data, 1, size, stream) == size && fflush(stream) == 0;
}

static bool probe(const Machine *machine, struct deadline deadline, struct ending *ending,
                  GError **error)
{
    g_autofree char *here = program_path("cuda-probe", error);
    g_autofree char *there = here ? channel_put(machine->agent, here, deadline, error) : NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!there)
        return false;
    g_strv_builder_add_many(words, there, "pci", NULL);
    for (int i = 0; i < CARDS; i++)
        g_strv_builder_add_many(words, "--given=large=1b36:0005/0:4K,2:128G/none",
                                "--given=small=1b36:0005/0:4K,2:32M/none", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return channel_run(machine->agent, argv, deadline, show, stdout, ending, error);
}

static int boot(char **argv)
{
    const struct deadline deadline = deadline_in(300000, -1);
    const struct cards cards = {.items = model_cards(strtoull(argv[2], NULL, 10) * GIB)};
    const struct request request = {.probes = (char *[]){"pci", NULL},
                                    .uefi = g_str_equal(argv[1], "uefi")};
    struct side_result *side = result_add_side(result_new(NULL), "vm");
    struct ending ending = {0};
    GError *error = NULL;
    Appliance *appliance = appliance_get(deadline, &error);
    Machine *machine = appliance ? machine_new(NULL, side, deadline, &error) : NULL;

    if (machine) {
        machine->kvm = false;
        xmlDoc *definition = definition_of_appliance(machine, appliance, &cards, &request);

        swap_in_stand_ins(xmlDocGetRootElement(definition));
        if (machine_start(machine, definition, deadline, &error) &&
            channel_await_hello(machine->agent, deadline, &error))
            probe(machine, deadline, &ending, &error);
        machine_finish(machine, 0, NULL);
    }
    for (unsigned i = 0; i < side->attachments->len; i++) {
        const struct attachment *attachment = side->attachments->pdata[i];

        if (g_str_equal(attachment->name, "console.log"))
            show(g_bytes_get_data(attachment->data, NULL), g_bytes_get_size(attachment->data),
                 stderr);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error || ending.kind != ENDED_EXIT ? 2 : ending.value;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    hypervisor_set_environment();
    lifetime_run(boot, argv);
}
