#include "sides/request.h"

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
