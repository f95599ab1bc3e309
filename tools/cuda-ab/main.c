#include <locale.h>

#include "base/lifetime.h"
#include "commands/commands.h"
#include "guest/hypervisor.h"
#include "report/print.h"

static const struct command {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "run the probes on one or two sides, and compare them"},
    {"diff", command_diff, "compare two saved outputs or runs"},
    {"doctor", command_doctor, "can this host pass its GPUs through? Changes nothing"},
    {"explain", command_explain, "name the cause of a failure in logs or a saved run"},
    {"report", command_report, "many saved runs as one fleet report"},
    {"nightly", command_nightly, "an unattended run, on the cards that this host allows"},
    {"image", command_image, "build or inspect an appliance for hosts with no driver"},
    {"list", command_list, "list the probes"},
    {"clean", command_clean, "remove what a killed run left"},
};

static int help(void)
{
    print_document("Usage: cuda-ab COMMAND [OPTION...]\n\n"
                   "Does this GPU work in a guest as it does on the host?\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        print(STYLE_PLAIN, "  %-8s %s", commands[i].name, commands[i].summary);
        print_end_line();
    }
    print_document("\nExamples:\n"
                   "  cuda-ab run --simulate       try it with no GPU\n"
                   "  cuda-ab run local            probe this machine's GPUs\n"
                   "  cuda-ab run --gpu 41:00.0    the host against a guest, on this card\n"
                   "  cuda-ab report runs/ --output fleet.html\n"
                   "\n`cuda-ab COMMAND --help` shows a command's options.\n"
                   "Exit code: 0 passed, 1 failed, 2 could not be judged, 3 incomplete.\n");
    return print_done(EXIT_PASSED);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    g_autoptr(GError) error = NULL;

    /* Only the character set: numbers and messages are read by programs. */
    setlocale(LC_CTYPE, "");
    hypervisor_set_environment();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i].name))
            lifetime_run(commands[i].run, argv + 1);
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help"))
        return help();
    if (g_str_equal(name, "--version")) {
        print_document("cuda-ab " CUDA_AB_VERSION "\n");
        return print_done(EXIT_PASSED);
    }
    if (argc > 1)
        (void)fail(&error, EXIT_UNJUDGED, "there is no command '%s'. See cuda-ab --help", name);
    else
        (void)fail(&error, EXIT_UNJUDGED, "a command is needed. See cuda-ab --help");
    return print_refusal(error);
}
