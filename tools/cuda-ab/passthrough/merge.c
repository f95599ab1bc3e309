#include "passthrough/merge.h"

struct merging {
    GString *text;
    unsigned blocks; /* of the whole side */
};

static const struct gpu *block_of(const Output *output, const Card *card)
{
    for (unsigned i = 0; output && i < output->gpus->len; i++)
        if (g_strcmp0(gpu_value(output->gpus->pdata[i], "CARD", "host"), card->name) == 0)
            return output->gpus->pdata[i];
    return NULL;
}

static void append_line(const struct merging *merging, const struct gpu *gpu,
                        const struct line *line)
{
    const char *count = line_is(line, "PLAN") ? strstr(line->text, " gpus=") : NULL;

    if (count)
        g_string_append_printf(merging->text, "%.*s gpus=%u\n", (int)(count - line->text),
                               line->text, merging->blocks);
    else
        g_string_append_printf(merging->text, "%s\n", line->text);
    for (unsigned row = 0; gpu && line_is(line, "RESULT") && row < gpu->picture->len; row++)
        g_string_append_printf(merging->text, "%-*s\n", PICTURE_COLUMNS,
                               (char *)gpu->picture->pdata[row]);
}

static void append_lines(const struct merging *merging, const struct gpu *gpu,
                         const GPtrArray *lines)
{
    for (unsigned i = 0; i < lines->len; i++)
        append_line(merging, gpu, lines->pdata[i]);
}

/* Returns whether the guest passed. */
static bool append_card(const struct merging *merging, const struct side_result *guest,
                        const Card *card, bool first)
{
    const Output *output = guest->output;
    const struct gpu *gpu = block_of(output, card);
    const bool ok = gpu && output->claim == CLAIM_OK && !guest->trouble;

    if (gpu)
        append_lines(merging, gpu, gpu->lines);
    else
        g_string_append_printf(merging->text,
                               "DEVICE PCI device cc=none sm=0 mem=0\nCARD host=%s\n", card->name);
    /* What came before a guest's first DEVICE line must not fall into another guest's block. */
    if (output && first)
        append_lines(merging, NULL, output->preamble);
    if (guest->trouble) {
        g_autofree char *reason = g_strdelimit(g_strdup(guest->trouble->message), "\r\n", ' ');

        g_string_append_printf(merging->text, "CHECK guest %s %s\n",
                               error_exit_code(guest->trouble) == EXIT_FAILED ? "fail" : "blocked",
                               reason);
    } else if (!gpu || output->claim == CLAIM_NONE) {
        g_string_append(merging->text, "CHECK guest fail it did not report on this card in full\n");
    }
    return ok;
}

void merge_parts(const struct part parts[], unsigned count, struct side_result *side)
{
    struct merging merging = {.text = side->raw};
    bool ok = true;

    for (unsigned i = 0; i < count; i++)
        merging.blocks += parts[i].cards->items->len - cards_count_switches(parts[i].cards);
    for (unsigned i = 0; i < count; i++) {
        for (unsigned j = 0; j < parts[i].cards->items->len; j++) {
            const Card *card = parts[i].cards->items->pdata[j];

            if (!card->is_switch)
                ok &= append_card(&merging, parts[i].result, card, j == 0);
        }
    }
    /* A side that was interrupted has no verdict of its own. */
    if (!side->trouble)
        g_string_append_printf(side->raw, "STATUS %s\n", ok ? "OK" : "FAIL");
    side->output =
        output_parse(side->raw->str, side->raw->len, side->trouble ? NULL : &side->trouble);
}
