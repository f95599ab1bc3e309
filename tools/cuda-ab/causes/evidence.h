/* What some logs say, boiled down to one sighting for each sign and device. */
#pragma once

#include "causes/locator.h"
#include "causes/xid.h"

struct sighting {
    const struct sign *sign;
    const struct cause_kind *kind; /* NULL for a symptom, and for an Xid that is no cause */
    const struct xid *xid;
    enum role role;
    unsigned source;
    char device[ADDRESS_SIZE]; /* "" if the log does not say */
    long number;
    uint64_t message; /* counts through all the sources */
    char *quote;      /* its first line, behind the source's name and the line's number */
    GHashTable *facts;
    bool excused; /* by an event in its sign's "unless" */
};

enum identity {
    IDENTITY_UNKNOWN,
    IDENTITY_FOREIGN,
    IDENTITY_GPU,
};

typedef struct evidence Evidence;

Evidence *evidence_new(void);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* Each is one source: what one of them logs takes nothing back in another. */
void evidence_read_text(Evidence *evidence, const struct origin *origin, const char *data,
                        size_t size);
bool evidence_read_file(Evidence *evidence, const char *name, const char *path, GError **error);

/* Whether the files held nothing but white space. */
bool evidence_is_empty(const Evidence *evidence);

/* struct sighting, in the order of the logs. What was taken back is not among them. */
GPtrArray *evidence_sightings(const Evidence *evidence);

enum identity evidence_identity(const Evidence *evidence, const char *device);
bool evidence_knows_a_gpu(const Evidence *evidence);

/* The sum of each device's largest 64-bit BAR. */
uint64_t evidence_bar_mib(const Evidence *evidence);

/* The GPU that the logs speak of if there is just one, else NULL. */
const char *evidence_only_gpu(const Evidence *evidence);
