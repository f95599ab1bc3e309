#include "sides/request.h"

bool request_has_probe(const struct request *request, const char *probe)
{
    const int id = name_index(probe_names, probe);

    return request->probes ? g_strv_contains((const char *const *)request->probes, probe)
                           : id >= 0 && catalog[id].level <= request->level;
}

bool request_uses_cuda(const struct request *request)
{
    for (GStrv probe = request->probes; probe && *probe; probe++)
        if (!g_str_equal(*probe, probe_names[PROBE_pci]))
            return true;
    return request->probes == NULL;
}

const char *request_uri(const struct request *request, bool with_cards)
{
    return request->uri || !with_cards ? request->uri : "qemu:///system";
}
