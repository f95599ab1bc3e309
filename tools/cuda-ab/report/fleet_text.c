/* The fleet as lines: the hosts that pass as a count, and the others by state and cause. */
#include "base/words.h"
#include "fleet/assess.h"
#include "report/formats.h"
#include "report/print.h"

/* A card with a narrow link is slow in every rate that crosses it. */
#define MAX_SLOW_LINES 4

GStrv host_story(const struct host *host)
{
    GPtrArray *lines = g_ptr_array_new();

    for (unsigned i = 1; i < MIN(host->slow->len, MAX_SLOW_LINES); i++) {
        g_autofree char *text = slowness_describe(&g_array_index(host->slow, struct slowness, i));

        g_ptr_array_add(lines, g_strconcat("ALSO ", text, NULL));
    }
    if (host->since != 0)
        g_ptr_array_add(
            lines, g_strdup_printf("SINCE %s%s", time_text(host->since).text,
                                   host->changes->len > 0 ? "" : ", with no change of version"));
    for (unsigned i = 0; i < host->changes->len; i++) {
        const struct change *change = &g_array_index(host->changes, struct change, i);

        g_ptr_array_add(lines, g_strdup_printf("CHANGED %s from %s to %s", change->what,
                                               change->from, change->to));
    }
    if (host->fix)
        g_ptr_array_add(lines, g_strconcat("FIX ", host->fix, NULL));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}

static enum style style_of(enum host_state state)
{
    if (state == HOST_PASSED)
        return STYLE_GOOD;
    if (state == HOST_NOT_CHECKED)
        return STYLE_DIM;
    return state == HOST_FAILED ? STYLE_BAD : STYLE_WARNING;
}

static void print_host(const struct host *host)
{
    g_auto(GStrv) story = host_story(host);
    g_autofree char *name = quoted(host->name);

    print(style_of(host->state), "HOST");
    print(STYLE_PLAIN, " %s %s %s", name, host_state_words[host->state], host->reason);
    print_end_line();
    for (GStrv line = story; *line; line++) {
        print(STYLE_PLAIN, "  %s", *line);
        print_end_line();
    }
}

static void print_totals(const Fleet *fleet)
{
    const unsigned simulated = fleet_count_simulated(fleet);

    if (simulated > 0) {
        print(STYLE_WARNING, "SIMULATED");
        print(STYLE_PLAIN, " the device was simulated on %u of these hosts", simulated);
        print_end_line();
    }
    print(STYLE_BOLD, "FLEET hosts=%u", fleet->hosts->len);
    for (enum host_state state = 0; state < HOST_STATE_COUNT; state++) {
        const unsigned count = fleet_count(fleet, state);

        print(count > 0 ? style_of(state) : STYLE_DIM, " %s=%u", host_state_words[state], count);
    }
    print(STYLE_PLAIN, " damaged-runs=%u", fleet->damaged->len);
    print_end_line();
}

int fleet_print(const Fleet *fleet)
{
    const unsigned shown = fleet->hosts->len - fleet_count(fleet, HOST_PASSED);

    for (unsigned i = 0; i < shown;) {
        const struct host *first = fleet->hosts->pdata[i];
        const unsigned size = fleet_group_size(fleet, i);

        print(STYLE_BOLD, "GROUP %s hosts=%u%s%s", host_state_words[first->state], size,
              first->cause ? " cause=" : "", first->cause ? first->cause : "");
        print_end_line();
        for (const unsigned end = i + size; i < end; i++)
            print_host(fleet->hosts->pdata[i]);
    }
    for (unsigned i = 0; i < fleet->damaged->len; i++) {
        print(STYLE_WARNING, "DAMAGED");
        print(STYLE_PLAIN, " %s", g_array_index(fleet->damaged, struct damage, i).reason);
        print_end_line();
    }
    print_totals(fleet);
    return print_status(fleet_exit_code(fleet));
}
