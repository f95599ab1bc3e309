#include "commands/probe_options.h"

bool probe_options_take(struct request *request, GError **error)
{
    const bool burns = request_has_probe(request, probe_names[PROBE_burn]);

    request->sanitize |= request_has_probe(request, probe_names[PROBE_sanitizer]);
    if (request->duration_s == DURATION_UNSET) {
        request->duration_s = burns ? DEFAULT_DURATION_S : 0;
        return true;
    }
    if (!(request->duration_s > 0 && request->duration_s <= MAX_DURATION_S))
        return fail(error, EXIT_UNJUDGED, "--duration takes seconds, above 0 and up to %d",
                    MAX_DURATION_S);
    return burns || fail(error, EXIT_UNJUDGED,
                         "--duration is the burn's, which needs --level full or --probes burn");
}
