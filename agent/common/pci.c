#include "agent/common/pci.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/bus/pci/devices"
#define MAX_CAPABILITIES 48

/* From the kernel's linux/ioport.h, as the resource file shows them. */
#define IORESOURCE_IO 0x100
#define IORESOURCE_PREFETCH 0x2000
#define IORESOURCE_MEM_64 0x100000
#define IORESOURCE_UNSET 0x20000000

static size_t read_file(const char *directory, const char *name, void *data, size_t size)
{
    const int parent = open(directory, O_PATH | O_CLOEXEC);
    const int fd = openat(parent, name, O_RDONLY | O_CLOEXEC);
    const ssize_t got = read(fd, data, size);

    close(fd);
    close(parent);
    return got > 0 ? (size_t)got : 0;
}

const char *read_attribute(const char *directory, const char *name, char *text, size_t size)
{
    text[read_file(directory, name, text, size - 1)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static double read_number(const char *device, const char *name, double otherwise)
{
    char text[64];
    char *end = NULL;
    const double number = strtod(read_attribute(device, name, text, sizeof text), &end);

    return end == text ? otherwise : number;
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

static const char *folder_of(const char *root, const char *address, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s" DEVICES "/%s", root, address);
    return path;
}

bool pci_identify(const char *root, const char *address, struct pci_facts *facts)
{
    char device[PATH_MAX];
    char target[PATH_MAX];

    folder_of(root, address, device);
    *facts = (struct pci_facts){
        .vendor = (unsigned)read_number(device, "vendor", 0),
        .device = (unsigned)read_number(device, "device", 0),
        .subsystem_vendor = (unsigned)read_number(device, "subsystem_vendor", 0),
        .subsystem_device = (unsigned)read_number(device, "subsystem_device", 0),
        .class_code = (unsigned)read_number(device, "class", 0),
        .is_virtual_function = link_name(device, "physfn", target) != NULL,
    };
    const char *driver = link_name(device, "driver", target);
    snprintf(facts->address, sizeof facts->address, "%.31s", address);
    snprintf(facts->driver, sizeof facts->driver, "%s", driver ? driver : "none");
    return facts->vendor != 0;
}

static const char *find_interrupts(const uint8_t *config, size_t size)
{
    static const char *const names[] = {"none", "msi", "msix", "msi,msix"};
    size_t at = config[PCI_STATUS] & PCI_STATUS_CAP_LIST ? config[PCI_CAPABILITY_LIST] & ~3U : 0;
    unsigned found = 0;

    if (size < PCI_CFG_SPACE_SIZE)
        return "unknown";
    for (int i = 0; at >= PCI_STD_HEADER_SIZEOF && i < MAX_CAPABILITIES; i++) {
        found |= config[at] == PCI_CAP_ID_MSI ? 1 : config[at] == PCI_CAP_ID_MSIX ? 2 : 0;
        at = config[at + PCI_CAP_LIST_NEXT] & ~3U;
    }
    return names[found];
}

/* The kernel forgets a BAR that it could not place. Its register still shows that it exists. */
static void read_bars(const char *device, const uint8_t *config, struct pci_facts *facts)
{
    const bool is_endpoint = (config[PCI_HEADER_TYPE] & 0x7f) == PCI_HEADER_TYPE_NORMAL;
    bool is_upper_half = false;
    char table[2048];
    char *next = table;

    table[read_file(device, "resource", table, sizeof table - 1)] = '\0';
    for (size_t i = 0; i < PCI_BAR_COUNT; i++) {
        const uint64_t start = strtoull(next, &next, 16);
        const uint64_t end = strtoull(next, &next, 16);
        const uint64_t flags = strtoull(next, &next, 16);
        const uint64_t wide = IORESOURCE_PREFETCH | IORESOURCE_MEM_64;
        const bool placed = start != 0 && !(flags & IORESOURCE_UNSET);
        const bool readable = is_endpoint && facts->answers && !is_upper_half;
        const uint8_t kind = readable ? config[PCI_BASE_ADDRESS_0 + 4 * i] & 0xf : 0;
        const bool is_io = (flags & IORESOURCE_IO) || (kind & PCI_BASE_ADDRESS_SPACE_IO);

        facts->bars[i] = (struct pci_bar){
            .start = placed ? start : 0,
            .size = placed ? end - start + 1 : 0,
            .is_io = is_io,
            .is_wide = (flags & wide) == wide,
            .unassigned = !placed && (flags != 0 || kind != 0),
        };
        is_upper_half = !is_io && (kind & PCI_BASE_ADDRESS_MEM_TYPE_64);
    }
}

static struct pci_link read_link(const char *device, const char *speed, const char *width)
{
    const int lanes = (int)read_number(device, width, 0);

    /* A function with no link of its own reports 63 or 255 lanes. */
    return (struct pci_link){read_number(device, speed, 0), lanes <= 32 ? lanes : 0};
}

bool pci_read(const char *root, const char *address, struct pci_facts *facts)
{
    uint8_t config[PCI_CFG_SPACE_SIZE] = {0};
    char device[PATH_MAX];

    if (!pci_identify(root, address, facts))
        return false;
    const size_t size =
        read_file(folder_of(root, address, device), "config", config, sizeof config);
    /* Not the vendor ID, which is all ones on a healthy virtual function too. */
    facts->answers = config[PCI_HEADER_TYPE] != 0xff;
    facts->interrupts = facts->answers ? find_interrupts(config, size) : "unknown";
    facts->numa_node = (int)read_number(device, "numa_node", -1);
    facts->link = read_link(device, "current_link_speed", "current_link_width");
    facts->best_link = read_link(device, "max_link_speed", "max_link_width");
    read_bars(device, config, facts);
    return true;
}

void pci_scan(const char *root, bool (*visit)(const struct pci_facts *facts, void *context),
              void *context)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    const int count = scandir(folder_of(root, "", path), &entries, NULL, alphasort);
    bool more = true;

    for (int i = 0; i < count; i++) {
        struct pci_facts facts;

        if (more && entries[i]->d_name[0] != '.' && pci_identify(root, entries[i]->d_name, &facts))
            more = visit(&facts, context);
        free(entries[i]);
    }
    free(entries);
}

bool pci_is_nvidia_gpu(const struct pci_facts *facts)
{
    return facts->vendor == PCI_VENDOR_NVIDIA && facts->class_code >> 16 == 0x03;
}

/* I/O ports are left out: no probe uses them, and a guest has too few for every root port. */
const char *pci_format_bars(const struct pci_facts *facts, char *text, size_t size)
{
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t length = 0;

    snprintf(text, size, "none");
    for (size_t i = 0; i < PCI_BAR_COUNT && length < size; i++) {
        uint64_t amount = facts->bars[i].size;
        size_t unit = 0;

        if (amount == 0 || facts->bars[i].is_io)
            continue;
        for (; amount % 1024 == 0 && unit < 4; unit++)
            amount /= 1024;
        length += (size_t)snprintf(text + length, size - length, "%s%zu:%" PRIu64 "%s",
                                   length ? "," : "", i, amount, units[unit]);
    }
    return text;
}

const char *pci_signature(const struct pci_facts *facts, char text[static PCI_SIGNATURE_SIZE])
{
    char bars[96];

    snprintf(text, PCI_SIGNATURE_SIZE, "%04x:%04x/%s/%s", facts->vendor, facts->device,
             pci_format_bars(facts, bars, sizeof bars), facts->interrupts);
    return text;
}
