#include "guest/last_words.h"

#include "base/tool.h"

#define QUOTED_LINES 4

static const struct {
    const char *sign;
    const char *cause;
} signs[] = {
    {"Kernel panic - not syncing", "the guest's kernel panicked"},
    {"No bootable device", "the BIOS found nothing to boot"},
    {"No bootable option or device was found", "UEFI found nothing to boot"},
    {"UEFI Interactive Shell", "UEFI found nothing to boot"},
    {"grub rescue>", "the guest's boot loader is broken"},
    {"Dropping to a shell", "the guest did not find its root filesystem"},
    {"Entering emergency mode", "the guest did not find its root filesystem"},
    {"You are in emergency mode", "the guest's boot stopped in emergency mode"},
};

const char *last_words_cause(const char *text, size_t size)
{
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(signs); i++)
        if (memmem(text, size, signs[i].sign, strlen(signs[i].sign)))
            return signs[i].cause;
    return NULL;
}

void last_words_explain(struct side_result *side)
{
    GError *trouble = side->trouble;

    for (unsigned i = 0;
         trouble && error_exit_code(trouble) != EXIT_UNJUDGED && i < side->attachments->len; i++) {
        const struct attachment *attachment = side->attachments->pdata[i];
        size_t size = 0;
        const char *text = g_bytes_get_data(attachment->data, &size);

        if (!g_str_equal(attachment->name, "console.log"))
            continue;
        const char *cause = last_words_cause(text, size);
        g_autofree char *end = last_lines(text, size, QUOTED_LINES);
        g_autofree char *before = trouble->message;
        trouble->message =
            g_strconcat(before, cause ? ": " : "", cause ? cause : "",
                        *end ? ". Its console ends: " : ". Its console was silent", end, NULL);
    }
}
