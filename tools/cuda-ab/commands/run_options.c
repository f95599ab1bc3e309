#include "commands/run_options.h"

#include "commands/commands.h"
#include "commands/passthrough_options.h"
#include "commands/probe_options.h"
#include "lines/config.h"
#include "sides/programs.h"

#define DEFAULT_TIMEOUT_S 600
#define UNSET (-G_MAXDOUBLE)
#define MAX_TIMEOUT_S 1000000

static bool choose(const char *option, const char *const names[], const char *name, int *index,
                   GError **error)
{
    g_autofree char *known = g_strjoinv(", ", (char **)names);

    *index = name_index(names, name);
    return *index >= 0 ||
           fail(error, EXIT_UNJUDGED, "%s does not know '%s'. It takes: %s", option, name, known);
}

static bool take_probes(struct request *request, GStrv lists, GError **error)
{
    g_autofree char *joined = g_strjoinv(",", lists);
    int index = 0;

    request->probes = g_strsplit(joined, ",", -1);
    if (!request->probes[0])
        return choose("--probes", probe_names, "", &index, error);
    for (GStrv probe = request->probes; *probe; probe++)
        if (!choose("--probes", probe_names, g_strstrip(*probe), &index, error))
            return false;
    return true;
}

/*
 * GOption would take the word after a bare --simulate for its value, and that word is a side. So
 * the bare form is given its value before parsing.
 */
static GStrv with_explicit_simulate(char **argv)
{
    GStrv words = g_strdupv(argv);

    for (GStrv word = words; *word && !g_str_equal(*word, "--"); word++) {
        if (g_str_equal(*word, "--simulate")) {
            g_free(*word);
            *word = g_strconcat("--simulate=", fault_names[FAULT_NONE], NULL);
        }
    }
    return words;
}

static bool check_ranges(const RunOptions *options, GError **error)
{
    const struct request *request = &options->request;

    if (!(request->timeout_s > 0 && request->timeout_s <= MAX_TIMEOUT_S))
        return fail(error, EXIT_UNJUDGED, "--timeout takes seconds, above 0 and up to %d",
                    MAX_TIMEOUT_S);
    if (request->simulated_gpus < 1 || request->simulated_gpus > SIMULATED_MAX_GPUS)
        return fail(error, EXIT_UNJUDGED, "--simulate-gpus takes 1 to %d", SIMULATED_MAX_GPUS);
    if (request->simulated_gpus > 1 && !request->simulate)
        return fail(error, EXIT_UNJUDGED, "--simulate-gpus needs --simulate");
    if (options->label && !*options->label)
        return fail(error, EXIT_UNJUDGED, "--label takes a name, and was given none");
    if (options->out && !*options->out)
        return fail(error, EXIT_UNJUDGED, "--out takes a folder's name, and was given none");
    return true;
}

bool run_options_parse(RunOptions *options, char **argv, GError **error)
{
    struct request *request = &options->request;
    g_auto(GStrv) words = with_explicit_simulate(argv);
    g_auto(GStrv) probes = NULL;
    g_autofree char *config = NULL;
    g_autofree char *level = NULL;
    g_autofree char *fault = NULL;
    /* FILENAME takes any bytes, in any locale. */
    const GOptionEntry entries[] = {
        {"probes", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &probes,
         "Run these probes, with their deliberate faults", "A,B"},
        {"level", 0, 0, G_OPTION_ARG_FILENAME, &level, "quick, smoke (the default) or full",
         "LEVEL"},
        PROBE_OPTIONS(request),
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out, "Save the run as this new folder",
         "DIR"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME, &options->label,
         "The run's name (default: the host name)", "NAME"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &request->timeout_s,
         "The limit for the whole run (default 600)", "SECONDS"},
        {"connect", 'c', 0, G_OPTION_ARG_FILENAME, &request->uri,
         "Use this libvirt daemon (default: none is needed)", "URI"},
        {"start", 0, 0, G_OPTION_ARG_NONE, &request->start,
         "Start a domain: side that is shut off, and shut it down again", NULL},
        {"exec", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->programs,
         "Run this program of yours on each side too, and compare its lines", "FILE"},
        CONFIG_OPTION(&config),
        DESTINATION_OPTIONS(&options->destination),
        {"simulate", 0, 0, G_OPTION_ARG_FILENAME, &fault,
         "Use the simulated device. The optional fault breaks the last side", "[FAULT]"},
        {"simulate-gpus", 0, 0, G_OPTION_ARG_INT, &request->simulated_gpus,
         "How many GPUs to simulate (default 1)", "N"},
        {0},
    };
    const struct usage usage = {
        .operands = "[SIDE [SIDE]]",
        .summary = "Runs the probes on each side, and compares B with A. The default is: local vm\n"
                   "A side is local, vm, vm:FILE, domain:NAME, ssh:[USER@]HOST, or the path of "
                   "a\nsaved run or a saved probe output.",
        .examples = "Examples:\n"
                    "  cuda-ab run --gpu 41:00.0         the host against a guest, on this card\n"
                    "  cuda-ab run local                 probe this machine's GPUs\n"
                    "  cuda-ab run last-week/ local      compare them with a saved run\n"
                    "  cuda-ab run ssh:good ssh:bad      one machine against another\n"
                    "  cuda-ab run --simulate=bitflip    see a failure, with no GPU\n",
        .options = entries,
        .more_options = passthrough_options,
        .most = 2,
    };
    int level_index = LEVEL_SMOKE;
    int fault_index = FAULT_NONE;

    *request =
        (struct request){.timeout_s = UNSET, .duration_s = DURATION_UNSET, .simulated_gpus = 1};
    passthrough_options_reset();
    options->sides = parse_command_line(&usage, words, error);
    if (!options->sides || (probes && !take_probes(request, probes, error)) ||
        (level && !choose("--level", level_names, level, &level_index, error)) ||
        (fault && !choose("--simulate", fault_names, fault, &fault_index, error)))
        return false;
    request->level = (enum level)level_index;
    request->fault = (enum simulated_fault)fault_index;
    request->simulate = fault != NULL;
    if (!options->sides[0]) {
        g_strfreev(options->sides);
        options->sides = g_strsplit("local vm", " ", -1);
    }
    if (!passthrough_options_take(request, error) || !probe_options_take(request, error))
        return false;
    const double burns_s =
        request->simulate
            ? 0
            : request->duration_s * (g_strv_length(options->sides) + (unsigned)request->cycles - 1);
    if (request->timeout_s > 0 && request->timeout_s <= request->duration_s && !request->simulate)
        return fail(error, EXIT_UNJUDGED, "--timeout leaves no time for a burn of %g s",
                    request->duration_s);
    /* A guest with several large cards can take many minutes to boot. */
    if (request->timeout_s == UNSET)
        request->timeout_s =
            MIN(burns_s + DEFAULT_TIMEOUT_S * request->cycles * (request->together ? 3 : 1),
                MAX_TIMEOUT_S);
    return check_ranges(options, error) && programs_check(request->programs, error) &&
           config_load(config, error);
}

void run_options_clear(RunOptions *options)
{
    g_strfreev(options->request.probes);
    g_strfreev(options->request.gpus);
    g_strfreev(options->request.programs);
    g_free(options->request.uri);
    g_strfreev(options->sides);
    g_free(options->out);
    g_free(options->label);
    destination_clear(&options->destination);
}
