#include "commands/commands.h"
#include "guest/workspace.h"
#include "report/print.h"

int command_clean(char **argv)
{
    g_autofree char *watched = NULL;
    const GOptionEntry options[] = {
        /* How a run starts its watcher: see guest/workspace.h. */
        {"after", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &watched, NULL, NULL},
        {0},
    };
    const struct usage usage = {
        .operands = "",
        .summary = "Removes what this user's killed runs left. It never touches a live run.",
        .options = options,
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = parse_command_line(&usage, argv, &error);

    if (!operands)
        return print_refusal(error);
    if (watched) {
        workspace_clear_when_dead(watched);
        return EXIT_PASSED;
    }
    print(STYLE_PLAIN, "CLEANED guests=%u", workspace_clear_dead());
    print_end_line();
    return print_status(EXIT_PASSED);
}
