#include "agent/harness/line.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/common/exit_code.h"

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

void line(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const size_t length = strlen(text);
    text[length] = '\n';
    /* A result that nobody can read must not end in exit 0. */
    if (TEMP_FAILURE_RETRY(write(STDOUT_FILENO, text, length + 1)) != (ssize_t)length + 1)
        _exit(EXIT_UNJUDGED);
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
