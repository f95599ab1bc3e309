#include "remote/scratch.h"

#include <sys/stat.h>

#include "base/paths.h"
#include "sides/probing.h"

/* compute-sanitizer's files, which are copied in only if the side turns out to lack them. */
#define SANITIZER_BYTES ((size_t)48 << 20)

static size_t size_of(const char *path)
{
    struct stat status;

    return path && stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

char *scratch_needed_kib(const struct request *request, size_t more)
{
    g_autofree char *probes = probing_program(request, NULL);
    g_autofree char *agent = program_path("cuda-ab-agent", NULL);
    size_t bytes =
        size_of(probes) + size_of(agent) + (request->sanitize ? SANITIZER_BYTES : 0) + more;

    for (GStrv program = request->programs; program && *program; program++)
        bytes += size_of(*program);
    return g_strdup_printf("%zu", bytes / 1024 + 1);
}

bool scratch_parse(const char *text, char **boot_id, char **directory)
{
    g_autoptr(GRegex) line =
        g_regex_new(SCRATCH_FOUND "([a-z0-9-]+) (/.*/cuda-ab\\.\\w{6})\n", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(line, text, 0, &match))
        return false;
    *boot_id = g_match_info_fetch(match, 1);
    *directory = g_match_info_fetch(match, 2);
    return true;
}
