/* Did the device arrive whole? This needs no driver, so it tells a lost card from a failed driver.
 */
#include <string.h>

#include "agent/harness/platform.h"
#include "agent/harness/probe.h"

static int count_unassigned(const struct pci_facts *facts)
{
    int count = 0;

    for (size_t i = 0; i < PCI_BAR_COUNT; i++)
        count += facts->bars[i].unassigned && !facts->bars[i].is_io;
    return count;
}

static struct outcome inspect(const struct card *card)
{
    struct pci_facts facts;
    char text[PCI_SIGNATURE_SIZE];

    if (!platform_read_card(card->address, &facts))
        return outcome(VERDICT_FAIL, card->host_name ? "the device never arrived on the guest's bus"
                                                     : "the device is not on the PCI bus");
    const int unassigned = count_unassigned(&facts);
    line("PCI address=%s id=%04x:%04x subsystem=%04x:%04x class=%06x bars=%s unassigned=%d "
         "interrupts=%s speed=%g width=%d max_speed=%g max_width=%d numa=%d driver=%s",
         facts.address, facts.vendor, facts.device, facts.subsystem_vendor, facts.subsystem_device,
         facts.class_code, pci_format_bars(&facts, text, sizeof text), unassigned, facts.interrupts,
         facts.link.speed, facts.link.width, facts.best_link.speed, facts.best_link.width,
         facts.numa_node, facts.driver);

    if (!facts.answers)
        return outcome(VERDICT_FAIL, "the device does not answer: its config space is all ones");
    if (unassigned > 0)
        return outcome(VERDICT_FAIL, "%d of its BARs got no address", unassigned);
    if (card->signature && *card->signature &&
        strcmp(card->signature, pci_signature(&facts, text)) != 0)
        return outcome(VERDICT_FAIL, "it is %s here, and %s on the host", text, card->signature);
    if (pci_is_nvidia_gpu(&facts) && strcmp(facts.interrupts, "none") == 0)
        return outcome(VERDICT_FAIL, "it offers neither MSI nor MSI-X");
    return PASSED;
}

const struct probe pci_probe = {.without_cuda = inspect};
