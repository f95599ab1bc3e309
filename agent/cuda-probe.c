/* The command line of cuda-probe and cuda-probe-sim. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/harness/plan.h"
#include "agent/harness/platform.h"

#define MAX_TIMEOUT_S 1000000

#define X(name, level, summary) &name##_probe,
static const struct probe *const probes[PROBE_COUNT] = {PROBES(X)};
#undef X

struct options {
    int level;
    int fault;
    int simulated_gpus;
    bool help;
};

static int help(void)
{
    puts("Usage: cuda-probe [OPTION...] [PROBE...]\n"
         "Runs probes on every GPU and prints their lines.\n\n"
         "  --level LEVEL       quick, smoke (the default) or full\n"
         "  --faults            run the deliberate faults, as level full and named probes do\n"
         "  --gpu ADDRESS       only this card, as in 0000:41:00.0; may be repeated\n"
         "  --given NAME=FACTS  only the card that the host passed through; cuda-ab sets this\n"
         "  --timeout SECONDS   the limit for the whole run (default 600)");
    if (platform_is_simulated)
        puts("  --simulate=FAULT    break the last simulated GPU\n"
             "  --simulate-gpus N   how many GPUs to simulate (default 1)");
    puts("\nProbes:");
    for (size_t id = 0; id < PROBE_COUNT; id++)
        printf("  %-9s %s\n", catalog[id].name, catalog[id].summary);
    return 0;
}

/* Returns 0 for anything but a number above 0 and up to the limit. */
static double positive_number(const char *text, double limit)
{
    char *end = NULL;
    const double number = strtod(text, &end);

    return *end == '\0' && number > 0 && number <= limit ? number : 0;
}

static bool take_option(int letter, struct options *options, struct plan *plan)
{
    switch (letter) {
    case 'h':
        options->help = true;
        return true;
    case 'f':
        plan->deliberate_faults = true;
        return true;
    case 'a':
        return cards_add_address(&plan->cards, optarg);
    case 'v':
        return cards_add_given(&plan->cards, optarg);
    case 'l':
        options->level = name_index(level_names, optarg);
        return options->level >= 0;
    case 't':
        plan->timeout_ms = (long)(positive_number(optarg, MAX_TIMEOUT_S) * 1000);
        return plan->timeout_ms > 0;
    case 's':
        options->fault = optarg ? name_index(fault_names, optarg) : FAULT_NONE;
        return platform_is_simulated && options->fault >= 0;
    case 'g':
        options->simulated_gpus = (int)positive_number(optarg, SIMULATED_MAX_GPUS);
        return platform_is_simulated && options->simulated_gpus > 0;
    default:
        return false;
    }
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"help", no_argument, NULL, 'h'},
        {"faults", no_argument, NULL, 'f'},
        {"gpu", required_argument, NULL, 'a'},
        {"given", required_argument, NULL, 'v'},
        {"level", required_argument, NULL, 'l'},
        {"timeout", required_argument, NULL, 't'},
        {"simulate", optional_argument, NULL, 's'},
        {"simulate-gpus", required_argument, NULL, 'g'},
        {0},
    };
    struct options options = {.level = LEVEL_SMOKE, .simulated_gpus = 1};
    struct plan plan = {.timeout_ms = PLAN_DEFAULT_TIMEOUT_MS};

    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        if (!take_option(letter, &options, &plan))
            return line_usage_error("cannot use '%s'; see --help", argv[optind - 1]);
    if (options.help)
        return help();

    const bool named = optind < argc;
    for (int i = optind; i < argc; i++) {
        const int id = name_index(probe_names, argv[i]);

        if (id < 0)
            return line_usage_error("there is no probe '%s'; see --help", argv[i]);
        plan.probes[id] = probes[id];
    }
    for (size_t id = 0; id < PROBE_COUNT && !named; id++)
        if ((int)catalog[id].level <= options.level)
            plan.probes[id] = probes[id];
    if (named || options.level == LEVEL_FULL || platform_is_simulated)
        plan.deliberate_faults = true;

    platform_simulate((enum simulated_fault)options.fault, options.simulated_gpus);
    return plan_run(&plan);
}
