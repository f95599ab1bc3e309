#include "agent/common/catalog.h"
#include "commands/commands.h"
#include "report/print.h"

int command_list(char **argv)
{
    static const struct usage usage = {
        .operands = "",
        .summary = "Lists the probes: the name, the lowest level that runs it, and what it checks.",
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = parse_command_line(&usage, argv, &error);

    if (!operands)
        return print_refusal(error);
    for (size_t id = 0; id < PROBE_COUNT; id++) {
        print(STYLE_PLAIN, "%-9s %-6s %s", catalog[id].name,
              catalog[id].level == LEVEL_ASKED ? "-" : level_names[catalog[id].level],
              catalog[id].summary);
        print_end_line();
    }
    return print_done(EXIT_PASSED);
}
