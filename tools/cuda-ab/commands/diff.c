#include "commands/commands.h"
#include "compare/judge.h"
#include "report/print.h"
#include "report/report.h"
#include "sides/saved.h"

int command_diff(char **argv)
{
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text (the default) or json", "FORMAT"},
        {0},
    };
    const struct usage usage = {
        .operands = "A B",
        .summary = "Compares two saved runs or saved probe outputs. - is standard input.",
        .examples = "Examples:\n"
                    "  cuda-ab diff host.txt guest-console.log\n"
                    "  ssh guest /tmp/smiley | cuda-ab diff host.txt -\n",
        .options = options,
        .least = 2,
        .most = 2,
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) paths = parse_command_line(&usage, argv, &error);
    const struct report *report = paths ? report_find(format, &error) : NULL;
    g_autoptr(Result) result = result_new(NULL);

    if (!report)
        return print_refusal(error);
    for (GStrv path = paths; *path; path++)
        if (!saved_load(result_add_side(result, *path), &error))
            return print_refusal(error);
    for (unsigned i = 0; i < result->side_count; i++)
        report_replay(report, &result->sides[i]);
    judge(result);
    return report->finish(result);
}
