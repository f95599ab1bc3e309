#include "passthrough/casting.h"

#include "host/devices.h"
#include "passthrough/binding.h"
#include "passthrough/recovery.h"

#define LOOK_LIMIT_MS 60000

bool casting_select(const struct request *request, GStrv side_names, Result *result,
                    Selection **selection, GError **error)
{
    bool has_guest = false;
    bool has_local = false;

    for (GStrv name = side_names; *name; name++) {
        const struct side_kind *kind = side_kind_find(*name);

        has_guest |= kind && kind->takes_cards;
        has_local |= kind == &local_side;
    }
    if ((request->together || request->hotplug || request->cycles > 1) &&
        !(request->gpus && has_guest))
        return fail(error, EXIT_UNJUDGED,
                    "--together, --hotplug and --cycles need --gpu and a vm side");
    if (request->gpus && !has_guest && !has_local)
        return fail(error, EXIT_UNJUDGED,
                    "--gpu names a card of this machine, but no side is local or a vm");
    binding_limit_waits(request->timeout_s);
    /* Only a note: a card that is stuck is refused below, if this run wants it. */
    recover_bindings(result, FINDING_NOTE);
    if (!request->gpus)
        return true;
    const int64_t limit_ms = MIN((int64_t)(request->timeout_s * 1000), LOOK_LIMIT_MS);
    *selection = selection_make(request, has_guest, result, deadline_in(limit_ms, -1), error);
    return *selection != NULL;
}

bool casting_give_cards(struct side *side, const Selection *selection)
{
    if (selection && side->kind == &local_side)
        side->cards = &selection->on_host;
    else if (selection && side->kind && side->kind->takes_cards)
        side->cards = &selection->all;
    return !side->cards || side->cards->items->len > 0;
}

static void mark_unpaired(const Selection *selection, const struct side *guest,
                          const struct side *other, Result *result)
{
    if (other && other->kind != &local_side)
        return;
    for (unsigned i = 0; i < selection->all.items->len; i++) {
        const Card *card = selection->all.items->pdata[i];

        if (card->is_switch || card->has_host_side)
            continue;
        const bool needs_fabric =
            g_str_equal(card->facts.driver, "nvidia") && !device_is_on_vfio(card->name);
        g_autofree char *text = g_strdup_printf(
            "its driver is %s%s, so there is no host side: it is judged by known answers alone",
            card->facts.driver, needs_fabric ? " with Fabric Manager stopped" : "");
        result_add_for_card(result, FINDING_NOTE, guest->result->letter, card->name, text);
        guest->result->unpaired_gpus++;
    }
}

static void count_gpus(const struct request *request, const struct side sides[], Result *result)
{
    const struct side *last = result->side_count > 0 ? &sides[result->side_count - 1] : NULL;

    if (request->gpus || (last && last->kind == &local_side && !request->simulate)) {
        selection_count_gpus((unsigned)request->expected_gpus, result);
        return;
    }
    const Output *output = last ? last->result->output : NULL;
    if (output && (int)output->gpus->len < request->expected_gpus)
        result_add(result, FINDING_FAILED, last->result->letter, NO_GPU,
                   "%d GPUs are expected, and it has %u", request->expected_gpus,
                   output->gpus->len);
}

void casting_review(const struct request *request, const Selection *selection,
                    const struct side sides[], Result *result)
{
    for (unsigned i = 0; selection && i < result->side_count; i++)
        if (sides[i].cards == &selection->all && sides[i].result->output)
            mark_unpaired(selection, &sides[i], result->side_count == 2 ? &sides[1 - i] : NULL,
                          result);
    if (request->expected_gpus > 0)
        count_gpus(request, sides, result);
}
