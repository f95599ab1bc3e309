/* Can this host pass its GPUs through? Every check only reads, under host_root(). */
#pragma once

#include "agent/common/deadline.h"
#include "causes/table.h"
#include "compare/result.h"
#include "host/users.h"
#include "passthrough/cards.h"

struct exam {
    Result *result;
    const char *uri;
    struct deadline deadline;
    struct cards cards; /* the GPUs, then the NVSwitches */
    const Users *users;
    GPtrArray *in_domains; /* struct domain_device; NULL until libvirt has answered */
    unsigned address_bits; /* what both the CPU and the IOMMU can reach; 0 if not known */

    /* Of the check that is being made. */
    const char *name;
    const Card *card; /* NULL for the host */
    GHashTable *facts;
};

/* A new check is one function that calls exam_found() once, and one row. */
struct check_kind {
    const char *name;
    void (*make)(struct exam *exam);
};

/* Each ends in a row of zeros. */
extern const struct check_kind host_checks[], card_checks[];

/* Fills the result in. With no addresses, it looks at every NVIDIA GPU and NVSwitch. */
bool exam_run(Result *result, const char *uri, GStrv addresses, GError **error);

/* The cause is an id from the table, or NULL for what is fine or unknown. */
G_GNUC_PRINTF(4, 5)
void exam_found(struct exam *exam, enum severity severity, const char *cause, const char *format,
                ...);

#define exam_ok(exam, ...) exam_found(exam, SEVERITY_OK, NULL, __VA_ARGS__)
#define exam_unknown(exam, ...) exam_found(exam, SEVERITY_UNKNOWN, NULL, __VA_ARGS__)

/* A file of the host, without the white space around it, or NULL. */
G_GNUC_PRINTF(1, 2) char *exam_read(const char *format, ...);

/* access() on a path of the host. */
bool exam_can(const char *path, int mode);
