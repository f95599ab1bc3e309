#include "image/compile.h"

#include "base/tool.h"
#include "image/inputs.h"

char *compile_find_sources(const struct order *order, const GPtrArray *driver)
{
    g_autoptr(GPtrArray) found = inputs_matching(driver, "*/nvidia/nvidia.Kbuild");
    char *chosen = NULL;

    /* A .run has both kinds, as kernel-open and kernel. A package has one, under its own name. */
    for (unsigned i = 0; i < found->len; i++) {
        g_autofree char *nvidia = g_path_get_dirname(found->pdata[i]);
        g_autofree char *folder = g_path_get_dirname(nvidia);
        const bool is_open = strstr(basename(folder), "open") != NULL;

        if (order->proprietary ? !is_open : is_open || !chosen) {
            g_free(chosen);
            chosen = g_steal_pointer(&folder);
        }
    }
    return chosen;
}

/* The pattern's first group in a file, or NULL. */
static char *found_in(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    return g_match_info_fetch(match, 1);
}

static char *headers_release(const char *headers)
{
    return found_in(headers, "include/generated/utsrelease.h", "UTS_RELEASE \"(.*)\"");
}

static char *find_headers(const struct order *order, const struct parts *parts, GError **error)
{
    g_autofree char *beside = g_build_filename(parts->kernel_modules, "build", NULL);
    g_autofree char *installed =
        g_strconcat("/lib/modules/", parts->kernel_release, "/build", NULL);
    const char *usual = g_file_test(beside, G_FILE_TEST_IS_DIR) ? beside : installed;
    g_autofree char *headers =
        g_canonicalize_filename(order->headers ? order->headers : usual, NULL);
    g_autofree char *release = headers_release(headers);

    if (!release)
        (void)fail(
            error, EXIT_UNJUDGED,
            "building the modules needs the headers of kernel %s, and %s holds none. Install "
            "them, or name their folder with --headers",
            parts->kernel_release, headers);
    else if (!g_str_equal(release, parts->kernel_release))
        (void)fail(error, EXIT_UNJUDGED, "the kernel is %s, but the headers in %s are those of %s",
                   parts->kernel_release, headers, release);
    else
        return g_steal_pointer(&headers);
    return NULL;
}

static bool make(const struct order *order, const char *folder, const char *headers, GError **error)
{
    /* Where the headers are split, as Debian's are, the Makefile only includes the common part's.
     */
    g_autofree char *common = found_in(headers, "Makefile", "^include (/.*)/Makefile$");
    g_autofree char *source = g_strconcat("SYSSRC=", common ? common : headers, NULL);
    g_autofree char *objects = g_strconcat("SYSOUT=", headers, NULL);
    g_autofree char *jobs = g_strdup_printf("-j%d", order->jobs);

    return tool_run((const char *[]){"make", "-s", "-C", folder, jobs, source, objects,
                                     "NV_KERNEL_MODULES=nvidia nvidia-uvm", "modules", NULL},
                    order->deadline, error);
}

char *compile_modules(const struct order *order, const struct parts *parts, const char *sources,
                      GError **error)
{
    g_autofree char *version = found_in(sources, "Kbuild", "NV_VERSION_STRING=\\\\\"([0-9.]+)");

    /* The built modules are checked as well, but that is minutes from now. */
    if (version && !g_str_equal(version, parts->driver_version)) {
        (void)fail(error, EXIT_UNJUDGED,
                   "libcuda is of driver %s, but the module sources are of %s",
                   parts->driver_version, version);
        return NULL;
    }
    g_autofree char *headers = find_headers(order, parts, error);
    if (!headers)
        return NULL;

    g_autofree char *copy = g_build_filename(parts->scratch, "modules", NULL);
    g_autofree char *driver = g_build_filename(copy, "nvidia.ko", NULL);
    g_autofree char *uvm = g_build_filename(copy, "nvidia-uvm.ko", NULL);
    order->say("building the modules, which takes minutes");
    if (tool_run((const char *[]){"cp", "-R", sources, copy, NULL}, order->deadline, error) &&
        tool_run((const char *[]){"chmod", "-R", "u+w", copy, NULL}, order->deadline, error) &&
        make(order, copy, headers, error) &&
        tool_run((const char *[]){"strip", "--strip-debug", driver, uvm, NULL}, order->deadline,
                 error))
        return g_steal_pointer(&copy);
    g_prefix_error(error, "cannot build driver %s for kernel %s: ", parts->driver_version,
                   parts->kernel_release);
    return NULL;
}
