/* NVIDIA's Xid catalogue: which numbers mean a sick GPU, and which only a faulty program. */
#pragma once

struct xid {
    unsigned first, last;
    const char *cause; /* an id, or NULL if the GPU is sound */
    const char *meaning;
};

/* NULL for a number that NVIDIA has not published, or no longer uses. */
const struct xid *xid_find(unsigned long number);
