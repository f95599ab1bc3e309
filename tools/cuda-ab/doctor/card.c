/* What each card needs. The first three are what `run --gpu` refuses a card for. */
#include <stdlib.h>

#include "base/files.h"
#include "doctor/exam.h"
#include "guest/fit.h"
#include "host/devices.h"
#include "host/holders.h"
#include "passthrough/domains.h"
#include "passthrough/ledger.h"

#define BOOT_FRAMEBUFFER "boot framebuffer"

static void add_number(const struct exam *exam, const char *name, int number)
{
    g_autofree char *text = g_strdup_printf("%d", number);

    facts_add(exam->facts, name, number >= 0 ? text : NULL);
}

static void check_group(struct exam *exam)
{
    const Card *card = exam->card;
    const int group = device_iommu_group(card->name);
    g_autoptr(GPtrArray) mates = device_group_mates(card->name);
    g_autoptr(GString) foreign = g_string_new(NULL);

    add_number(exam, "group", group);
    for (unsigned i = 0; i < mates->len; i++) {
        const char *mate = mates->pdata[i];
        g_autofree char *driver = device_driver(mate);

        if (addresses_contain(card->functions, mate) || !device_blocks_group(mate))
            continue;
        facts_add(exam->facts, "mate", mate);
        g_string_append_printf(foreign, ", %s (%s)", mate, driver);
    }
    if (group == NO_IOMMU_GROUP)
        exam_found(exam, SEVERITY_FAIL, "iommu-off", "it has no IOMMU group");
    else if (foreign->len > 0)
        exam_found(exam, SEVERITY_FAIL, "group-not-viable", "group %d also holds %s", group,
                   foreign->str + strlen(", "));
    else
        exam_ok(exam, "group %d holds nothing else that is on a host driver", group);
}

static GPtrArray *holders_of(const struct exam *exam)
{
    const Card *card = exam->card;
    GPtrArray *holders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *manager = fabric_holder(exam->users);

    for (unsigned i = 0; i < card->functions->len; i++)
        g_ptr_array_extend_and_steal(holders,
                                     device_holders(card->functions->pdata[i], exam->users));
    if (manager && g_str_has_prefix(card->facts.driver, "nvidia") &&
        !addresses_contain(holders, manager))
        g_ptr_array_add(holders, g_steal_pointer(&manager));
    return holders;
}

/* A tenant's card is no fault of the host's: it shows that passthrough works. */
static void check_users(struct exam *exam)
{
    const char *name = exam->card->name;
    const struct domain_device *tenant =
        exam->in_domains ? domain_with(exam->in_domains, name, true) : NULL;
    g_autoptr(GPtrArray) holders = holders_of(exam);
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < holders->len; i++)
        if (!strstr(holders->pdata[i], BOOT_FRAMEBUFFER))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", (char *)holders->pdata[i]);
    add_number(exam, "group", device_iommu_group(name));
    facts_add(exam->facts, "holder", list->str);
    if (list->len > 0 && !device_is_on_vfio(name)) {
        exam_found(exam, SEVERITY_FAIL, "host-driver-holds-gpu", "it is held by %s", list->str);
    } else if (tenant) {
        g_autofree char *word = g_shell_quote(tenant->domain);

        facts_add(exam->facts, "domain", word);
        exam_found(exam, SEVERITY_WARNING, "gpu-in-use-by-other-vm",
                   "the domain %s has it, and is %s", tenant->domain,
                   tenant->running ? "running" : "shut off");
    } else if (list->len > 0) {
        exam_found(exam, SEVERITY_WARNING, "gpu-in-use-by-other-vm", "it is held by %s", list->str);
    } else if (!exam->users->complete) {
        exam_unknown(exam, "other users' processes cannot be looked into");
    } else {
        exam_ok(exam, "nothing has it open");
    }
}

static void check_framebuffer(struct exam *exam)
{
    g_autofree char *holders = device_holders_phrase(exam->card->name, exam->users);
    g_autofree char *map = exam_read("/proc/iomem");

    if (holders && strstr(holders, BOOT_FRAMEBUFFER))
        exam_found(exam, SEVERITY_FAIL, "framebuffer-holds-bar",
                   "the boot framebuffer is in one of its BARs");
    else if (!map || g_str_has_prefix(map, "00000000-00000000"))
        exam_unknown(exam, "/proc/iomem does not show its addresses");
    else
        exam_ok(exam, "no boot framebuffer is in its BARs");
}

static void check_driver(struct exam *exam)
{
    const Card *card = exam->card;

    if (ledger_has_record(card->name))
        exam_found(exam, SEVERITY_WARNING, "binding-pending",
                   "a run has changed its binding, and not yet changed it back");
    else if (device_is_on_vfio(card->name))
        exam_ok(exam, "%s: a guest can have it as it is", card->facts.driver);
    else if (g_str_equal(card->facts.driver, "nouveau"))
        exam_found(exam, SEVERITY_WARNING, "nouveau-holds-gpu",
                   "nouveau: CUDA cannot run on the host's side");
    else
        exam_ok(exam, "%s: a run moves it to vfio-pci, and back", card->facts.driver);
}

/* The kernel marks those that it will overlook, as for USB and graphics, "direct-relaxable". */
static void check_reserved(struct exam *exam)
{
    const int group = device_iommu_group(exam->card->name);
    g_autofree char *regions = exam_read("/sys/kernel/iommu_groups/%d/reserved_regions", group);

    if (group == NO_IOMMU_GROUP)
        return;
    if (!regions)
        exam_unknown(exam, "its group's reserved_regions cannot be read");
    else if (strstr(regions, " direct\n") || g_str_has_suffix(regions, " direct"))
        exam_found(exam, SEVERITY_FAIL, "rmrr-blocks-device",
                   "the firmware wants some memory mapped one to one for it");
    else
        exam_ok(exam, "the firmware reserves no memory for it");
}

static void check_reset(struct exam *exam)
{
    const char *address = exam->card->facts.address;
    g_autofree char *methods = device_attribute(address, "reset_method");

    if (g_str_equal(methods, "pm"))
        exam_found(exam, SEVERITY_WARNING, "no-reset-method",
                   "it has only the reset by power state, which clears little");
    else if (*methods)
        exam_ok(exam, "its methods are: %s", methods);
    else if (device_has(address, "reset") && !device_has(address, "reset_method"))
        exam_ok(exam, "it has one, which Linux names only from 5.15 on");
    else
        exam_found(exam, SEVERITY_WARNING, "no-reset-method", "the kernel has no way to reset it");
}

/* Its config space has just been read, which wakes a card from D3cold if anything does. */
static void check_power(struct exam *exam)
{
    const Card *card = exam->card;
    g_autofree char *state = device_attribute(card->facts.address, "power_state");

    if (!card->facts.answers || g_str_equal(state, "error"))
        exam_found(exam, SEVERITY_FAIL,
                   g_str_has_prefix(state, "D3") ? "stuck-in-d3" : "gpu-fell-off-bus",
                   "it does not answer, and its power state is %s", *state ? state : "not shown");
    else if (!*state)
        exam_unknown(exam, "it answers, but its power state cannot be read");
    else
        exam_ok(exam, "it answers, and its power state is %s", state);
}

/* Only the width can be judged here: an idle link drops its speed to save power. */
static void check_link(struct exam *exam)
{
    const struct pci_facts *facts = &exam->card->facts;
    g_autofree char *text = device_attribute(facts->address, "../max_link_width");
    const int slot = (int)strtol(text, NULL, 10);
    const int best = slot > 0 ? MIN(slot, facts->best_link.width) : facts->best_link.width;

    if (!facts->answers || facts->is_virtual_function)
        return;
    if (facts->link.width == 0)
        exam_unknown(exam, "it reports no PCI Express link");
    else if (facts->link.width < best)
        exam_found(exam, SEVERITY_WARNING, "link-degraded",
                   "x%d, where the card and its slot have x%d", facts->link.width, best);
    else
        exam_ok(exam, "x%d of the card's x%d, now at %g of %g GT/s", facts->link.width,
                facts->best_link.width, facts->link.speed, facts->best_link.speed);
}

static void check_bars(struct exam *exam)
{
    const Card *card = exam->card;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    char bars[PCI_SIGNATURE_SIZE];
    bool unassigned = false;

    g_ptr_array_add(alone, (Card *)card);
    const unsigned needed = g_bit_storage(fit_cards(&(struct cards){.items = alone}).port_wide);
    for (size_t i = 0; i < PCI_BAR_COUNT; i++)
        unassigned |= card->facts.bars[i].unassigned && !card->facts.bars[i].is_io;
    pci_format_bars(&card->facts, bars, sizeof bars);
    add_number(exam, "bits", (int)exam->address_bits);
    if (unassigned)
        exam_found(exam, SEVERITY_FAIL, "mmio-window-too-small", "one has no address: %s", bars);
    else if (exam->address_bits > 0 && exam->address_bits < needed)
        exam_found(exam, SEVERITY_FAIL, "address-width",
                   "%s need %u address bits, and the host has %u", bars, needed,
                   exam->address_bits);
    else
        exam_ok(exam, "%s are assigned, and need %u address bits in a guest", bars, needed);
}

const struct check_kind card_checks[] = {
    {"group", check_group},
    {"users", check_users},
    {"framebuffer", check_framebuffer},
    {"driver", check_driver},
    {"reserved", check_reserved},
    {"reset", check_reset},
    {"power", check_power},
    {"link", check_link},
    {"bars", check_bars},
    {0},
};
