#include "guest/definition.h"

#include "agent/common/frame.h"
#include "guest/fit.h"
#include "guest/hostdevs.h"
#include "images/appliance.h"

/* VFIO pins all of a guest's memory, so there is as little as the driver and the probes need. */
#define BARE_MEMORY_MIB 512
#define CPUS_PER_GPU 2

static void add_size(xmlNode *domain, const Machine *machine, const struct cards *cards,
                     const struct request *request, unsigned more_mib)
{
    const struct fit fit = cards && request_uses_cuda(request) ? fit_cards(cards) : (struct fit){0};
    const unsigned memory = MAX(fit.memory_mib + more_mib, BARE_MEMORY_MIB);
    const unsigned cpus = machine->kvm ? MIN(fit.gpus * CPUS_PER_GPU, g_get_num_processors()) : 1;

    xml_text(xml_add(domain, "memory", "unit", "MiB", NULL), "%u", memory);
    xml_text(xml_add(domain, "vcpu", NULL), "%u", MAX(cpus, 1));
    if (!cards)
        return;
    /* Linux hands out high memory first, so the card's DMA gets 64-bit addresses. */
    xml_qemu_option(domain, "-machine", "max-ram-below-4g=%uM", MIN(memory / 2, 1024));
    fit_numa(domain, cards);
}

static xmlDoc *new_domain(const Machine *machine, bool uefi, const struct cards *cards,
                          const struct request *request, unsigned more_mib)
{
    xmlDoc *document = xml_new("domain");
    xmlNode *domain = xmlDocGetRootElement(document);

    xml_set(domain, "type", "%s", machine->kvm ? "kvm" : "qemu");
    xml_text(xml_add(domain, "name", NULL), "%s", machine->workspace->name);
    add_size(domain, machine, cards, request, more_mib);
    xmlNode *os = xml_add(domain, "os", NULL);
    xml_text(xml_add(os, "type", "arch", "x86_64", "machine", "q35", NULL), "hvm");
    if (uefi)
        machine_use_uefi(machine, os);
    xml_add(xml_add(domain, "features", NULL), "acpi", NULL);
    /* The guest's glibc may need any instruction that the host has. */
    xml_add(domain, "cpu", "mode", machine->kvm ? "host-passthrough" : "maximum", NULL);
    xmlNode *devices = xml_add(domain, "devices", NULL);
    xml_add(devices, "controller", "type", "usb", "model", "none", NULL);
    xml_add(devices, "memballoon", "model", "none", NULL);
    if (cards)
        fit_address_space(domain, cards, uefi);
    return document;
}

static xmlNode *add_disk(xmlNode *devices, const char *path, const char *format)
{
    xmlNode *disk = xml_add(devices, "disk", "type", "file", "device", "disk", NULL);

    xml_add(disk, "driver", "name", "qemu", "type", format, NULL);
    xml_add(disk, "source", "file", path, NULL);
    xml_add(disk, "target", "dev", "vda", "bus", "virtio", NULL);
    return disk;
}

/* Left to libvirt, each device would get a root port of its own for the guest to enumerate. */
static void on_root_bus(xmlNode *device, const char *slot)
{
    xml_add(device, "address", "type", "pci", "bus", "0", "slot", slot, "function", "0", NULL);
}

xmlDoc *definition_of_appliance(const Machine *machine, const Appliance *appliance,
                                const struct cards *cards, const struct request *request)
{
    xmlDoc *document = new_domain(machine, request->uefi, cards, request, 0);
    xmlNode *domain = xmlDocGetRootElement(document);
    xmlNode *os = xml_child(domain, "os");
    xmlNode *devices = xml_child(domain, "devices");
    xmlNode *disk = add_disk(devices, appliance->disk, "raw");

    /* Only the BIOS can enter the uncompressed kernel. */
    xml_text(xml_add(os, "kernel", NULL), "%s",
             request->uefi ? appliance->boot_image : appliance->kernel);
    xml_text(xml_add(os, "initrd", NULL), "%s", appliance->initramfs);
    xml_text(xml_add(os, "cmdline", NULL), APPLIANCE_COMMAND_LINE);
    xml_text(xml_add(domain, "on_reboot", NULL), "destroy");
    xml_add(disk, "readonly", NULL);
    on_root_bus(disk, "2");
    on_root_bus(xml_add(devices, "controller", "type", "virtio-serial", "ports", "2", NULL), "3");
    machine_wire(machine, domain, FRAME_PORT_NAME);
    if (cards)
        hostdevs_add(domain, cards, !request->hotplug);
    return document;
}

xmlDoc *definition_of_disk(const Machine *machine, const char *path, const char *format, bool uefi,
                           const struct cards *cards, const struct request *request)
{
    xmlDoc *document = new_domain(machine, uefi, cards, request, SYSTEM_MEMORY_MIB);
    xmlNode *devices = xml_child(xmlDocGetRootElement(document), "devices");

    add_disk(devices, path, format);
    /* Some boot loaders restart for ever without a display, and some boots wait for entropy. */
    xml_add(xml_add(devices, "video", NULL), "model", "type", "vga", NULL);
    xml_text(xml_add(xml_add(devices, "rng", "model", "virtio", NULL), "backend", "model", "random",
                     NULL),
             "/dev/urandom");
    return document;
}
