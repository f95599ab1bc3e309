#include "sides/side.h"

static const struct side_kind *const kinds[] = {&local_side, &vm_side};

const struct side_kind *side_kind_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(kinds[i]->name, name))
            return kinds[i];
    return NULL;
}
