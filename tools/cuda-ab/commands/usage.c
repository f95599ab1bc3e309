#include "commands/commands.h"

GStrv parse_command_line(const struct usage *usage, char **argv, GError **error)
{
    g_autofree char *name = g_strconcat("cuda-ab ", argv[0], NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_auto(GStrv) words = g_strdupv(argv);
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL}, {0}};
    g_autoptr(GError) problem = NULL;

    g_set_prgname(name);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_add_main_entries(context, rest, NULL);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    if (usage->more_options)
        g_option_context_add_main_entries(context, usage->more_options, NULL);
    if (!g_option_context_parse_strv(context, &words, &problem)) {
        (void)fail(error, EXIT_UNJUDGED, "%s. See %s --help", problem->message, name);
        return NULL;
    }
    const unsigned count = operands ? g_strv_length(operands) : 0;
    if (count < usage->least || count > usage->most) {
        (void)fail(error, EXIT_UNJUDGED, "too %s arguments. Usage: %s %s",
                   count < usage->least ? "few" : "many", name, usage->operands);
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}
