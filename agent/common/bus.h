/* NVIDIA GPUs as the PCI bus shows them, which needs no driver. */
#pragma once

#include "agent/common/pci.h"

#define BUS_MAX_GPUS 64

struct bus_gpu {
    char address[PCI_ADDRESS_SIZE];
    char driver[64]; /* "none" when unbound */
};

struct bus {
    size_t count;
    struct bus_gpu gpus[BUS_MAX_GPUS];
};

/* Physical functions in address order. root is what comes before /sys: "" on a live system. */
void bus_scan(const char *root, struct bus *bus);

/* Bound to a driver that keeps the card for guests, and so away from CUDA on purpose. */
bool bus_gpu_is_reserved(const struct bus_gpu *gpu);
