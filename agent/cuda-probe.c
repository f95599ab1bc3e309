/* The command line of cuda-probe and cuda-probe-sim. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/common/exit_code.h"
#include "agent/common/sanitizer.h"
#include "agent/harness/plan.h"
#include "agent/harness/platform.h"
#include "agent/probes/sanitizer.h"

#define MAX_TIMEOUT_S 1000000

#define X(name, level, summary) &name##_probe,
static const struct probe *const probes[PROBE_COUNT] = {PROBES(X)};
#undef X

struct options {
    int level;
    int fault;
    int simulated_gpus;
    bool help;
    bool sanitize;
    bool find_sanitizer;
    const char *sanitized;
};

static int help(void)
{
    puts("Usage: cuda-probe [OPTION...] [PROBE...]\n"
         "Runs probes on every GPU and prints their lines.\n\n"
         "  --level LEVEL       quick, smoke (the default) or full\n"
         "  --faults            run the deliberate faults, as level full and named probes do\n"
         "  --duration SECONDS  how long the burn lasts (default 30)\n"
         "  --sanitize[=PATH]   run the sanitizer gate too, with this compute-sanitizer\n"
         "  --find-sanitizer    only print where this machine's compute-sanitizer is\n"
         "  --goal FIELD=VALUE  measure again if a rate or latency misses this; cuda-ab sets it\n"
         "  --gpu ADDRESS       only this card, as in 0000:41:00.0; may be repeated\n"
         "  --given NAME=FACTS  only the card that the host passed through; cuda-ab sets this\n"
         "  --timeout SECONDS   the limit for the whole run (default 600, and the burn)");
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

static bool take_goal(char *text)
{
    char *equals = strchr(text, '=');
    const double value = equals ? positive_number(equals + 1, HUGE_VAL) : 0;

    if (!equals || value == 0 || settings.goal_count == MAX_GOALS)
        return false;
    *equals = '\0';
    settings.goals[settings.goal_count++] = (struct goal){text, value};
    return true;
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
    case 'd':
        settings.duration_s = positive_number(optarg, MAX_DURATION_S);
        return settings.duration_s > 0;
    case 'z':
        options->sanitize = true;
        settings.sanitizer = optarg;
        return true;
    case 'w':
        options->find_sanitizer = true;
        return true;
    case 'i':
        options->sanitized = optarg;
        return true;
    case 'o':
        return take_goal(optarg);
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

/* Returns 0, or the exit code of a refusal. */
static int choose_probes(char **names, const struct options *options, struct plan *plan)
{
    plan->named = *names != NULL;
    for (; *names; names++) {
        const int id = name_index(probe_names, *names);

        if (id < 0)
            return line_usage_error("there is no probe '%s'; see --help", *names);
        plan->probes[id] = probes[id];
    }
    for (size_t id = 0; id < PROBE_COUNT && !plan->named; id++)
        if ((int)catalog[id].level <= options->level)
            plan->probes[id] = probes[id];
    if (options->sanitize)
        plan->probes[PROBE_sanitizer] = probes[PROBE_sanitizer];
    if (plan->named || options->level == LEVEL_FULL || platform_is_simulated)
        plan->deliberate_faults = true;
    return 0;
}

static int choose_times(struct plan *plan)
{
    if (settings.duration_s > 0 && !plan->probes[PROBE_burn])
        return line_usage_error("--duration is the burn's, which needs --level full or its name");
    if (settings.duration_s == 0 && plan->probes[PROBE_burn])
        settings.duration_s = DEFAULT_DURATION_S;
    const long burn_ms = (long)(settings.duration_s * 1000);
    if (plan->timeout_ms == 0)
        plan->timeout_ms = PLAN_DEFAULT_TIMEOUT_MS + burn_ms;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"help", no_argument, NULL, 'h'},
        {"faults", no_argument, NULL, 'f'},
        {"duration", required_argument, NULL, 'd'},
        {"sanitize", optional_argument, NULL, 'z'},
        {"find-sanitizer", no_argument, NULL, 'w'},
        {SANITIZED_OPTION, required_argument, NULL, 'i'},
        {"goal", required_argument, NULL, 'o'},
        {"gpu", required_argument, NULL, 'a'},
        {"given", required_argument, NULL, 'v'},
        {"level", required_argument, NULL, 'l'},
        {"timeout", required_argument, NULL, 't'},
        {"simulate", optional_argument, NULL, 's'},
        {"simulate-gpus", required_argument, NULL, 'g'},
        {0},
    };
    struct options options = {.level = LEVEL_SMOKE, .simulated_gpus = 1};
    struct plan plan = {0};
    char path[PATH_MAX];

    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        if (!take_option(letter, &options, &plan))
            return line_usage_error("cannot use '%s'; see --help", argv[optind - 1]);
    if (options.help)
        return help();
    if (options.find_sanitizer)
        return !sanitizer_find(path) || puts(path) < 0;
    if (options.sanitized)
        return sanitized_main(options.sanitized);
    if (choose_probes(argv + optind, &options, &plan) != 0 || choose_times(&plan) != 0)
        return EXIT_UNJUDGED;

    settings.level = (enum level)options.level;
    platform_simulate((enum simulated_fault)options.fault, options.simulated_gpus);
    return plan_run(&plan);
}
