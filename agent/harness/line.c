#include "agent/harness/line.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/common/bus.h"
#include "agent/common/exit_code.h"
#include "agent/harness/shared.h"

static struct block {
    size_t size;
    char text[64 << 10];
} * blocks;
static size_t selected;
static unsigned counts[VERDICT_BLOCKED + 1];

struct outcome outcome(enum verdict verdict, const char *format, ...)
{
    struct outcome result = {.verdict = verdict};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(result.reason, sizeof result.reason, format, arguments);
    va_end(arguments);
    return result;
}

/* A result that nobody can read must not end in exit 0. */
static void emit(const char *text, size_t size)
{
    struct block *held = selected > 0 ? &blocks[selected] : NULL;

    if (held ? size > sizeof held->text - held->size
             : TEMP_FAILURE_RETRY(write(STDOUT_FILENO, text, size)) != (ssize_t)size)
        _exit(EXIT_UNJUDGED);
    if (held) {
        memcpy(held->text + held->size, text, size);
        held->size += size;
    }
}

void line_prepare_blocks(void)
{
    blocks = shared_memory(BUS_MAX_GPUS * sizeof *blocks);
}

void line_select_block(size_t block)
{
    selected = block;
}

void line_release_blocks(void)
{
    selected = 0;
    for (size_t i = 1; i < BUS_MAX_GPUS; i++)
        if (blocks[i].size > 0)
            emit(blocks[i].text, blocks[i].size);
}

void line(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const size_t length = strlen(text);
    text[length] = '\n';
    emit(text, length + 1);
}

void line_count(const struct outcome *result)
{
    counts[result->verdict]++;
}

void line_check(const char *probe, const struct outcome *result)
{
    static const char *const words[] = {"pass", "fail", "skip", "blocked"};

    line("CHECK %s %s%s%s", probe, words[result->verdict], result->reason[0] ? " " : "",
         result->reason);
}

int line_status(void)
{
    enum exit_code code = EXIT_PASSED;

    if (counts[VERDICT_FAIL] > 0)
        code = EXIT_FAILED;
    else if (counts[VERDICT_BLOCKED] > 0 || counts[VERDICT_PASS] == 0)
        code = EXIT_INCOMPLETE;
    line("STATUS %s", code == EXIT_PASSED ? "OK" : "FAIL");
    return (int)code;
}

int line_usage_error(const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* The message quotes the user, who must not be able to put the verdict's word in it. */
    for (char *word = text; (word = strstr(word, "STATUS"));)
        memcpy(word, "status", strlen("status"));
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    line("STATUS FAIL");
    return EXIT_UNJUDGED;
}
