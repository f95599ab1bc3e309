#include "sides/side.h"

static const struct side_kind *const kinds[] = {&local_side,   &vm_side,     &vm_built_side,
                                                &vm_disk_side, &domain_side, &ssh_side};

static bool is_of_kind(const char *name, const struct side_kind *kind)
{
    return g_str_has_suffix(kind->name, ":") ? g_str_has_prefix(name, kind->name)
                                             : g_str_equal(name, kind->name);
}

const struct side_kind *side_kind_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (is_of_kind(name, kinds[i]) &&
            (!kinds[i]->recognises || kinds[i]->recognises(name + strlen(kinds[i]->name))))
            return kinds[i];
    return NULL;
}

const char *side_argument(const struct side *side)
{
    return side->result->name + strlen(side->kind->name);
}
