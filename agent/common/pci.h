/* What sysfs says of one PCI function. It needs no driver, and root only for the capabilities. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PCI_VENDOR_NVIDIA 0x10de
#define PCI_BAR_COUNT 6
#define PCI_ADDRESS_SIZE 32
#define PCI_SIGNATURE_SIZE 160

struct pci_bar {
    uint64_t start;
    uint64_t size; /* 0 if there is no such BAR, or it was given no address */
    bool is_io;
    bool is_wide; /* prefetchable and 64-bit, so it can sit above 4 GiB */
    bool unassigned;
};

struct pci_link {
    double speed; /* GT/s; both are 0 where there is no PCI Express link */
    int width;
};

struct pci_facts {
    char address[PCI_ADDRESS_SIZE];
    char driver[64]; /* "none" when unbound */
    unsigned vendor, device, subsystem_vendor, subsystem_device, class_code;
    bool is_virtual_function;
    bool answers;           /* false once it has fallen off the bus */
    const char *interrupts; /* "msi", "msix", "msi,msix", "none", or "unknown" without root */
    int numa_node;          /* -1 for none */
    struct pci_bar bars[PCI_BAR_COUNT];
    struct pci_link link, best_link;
};

/* root is what comes before /sys: "" on a live system. Each is false if there is no such device. */
bool pci_read(const char *root, const char *address, struct pci_facts *facts);

/* Only the address, driver, IDs, class and is_virtual_function. It never wakes the device. */
bool pci_identify(const char *root, const char *address, struct pci_facts *facts);

/* Identifies every function in address order, until the visitor returns false. */
void pci_scan(const char *root, bool (*visit)(const struct pci_facts *facts, void *context),
              void *context);

bool pci_is_nvidia_gpu(const struct pci_facts *facts);

/* "0:16M,2:128G", or "none". */
const char *pci_format_bars(const struct pci_facts *facts, char *text, size_t size);

/* What passthrough must not change: "10de:2330/0:16M,2:128G/msi,msix". */
const char *pci_signature(const struct pci_facts *facts, char text[static PCI_SIGNATURE_SIZE]);

/* The first line of a sysfs or procfs file, or "" if it cannot be read. */
const char *read_attribute(const char *directory, const char *name, char *text, size_t size);
