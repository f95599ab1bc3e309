/*
 * Stands in for compute-sanitizer, in a guest with no shell too: prints the saved log CASE.txt that
 * lies beside it. It always exits 0, as the real one can under "2 errors".
 */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *name = strchr(argv[argc - 1], '=');
    char path[PATH_MAX];
    int flagged = 0;

    for (int i = 1; i < argc; i++)
        flagged |= strcmp(argv[i], "--error-exitcode") == 0;
    if (!name || !flagged)
        return 2;
    snprintf(path, sizeof path, "%s/%.*s.txt", dirname(argv[0]), (int)strcspn(name + 1, ":"),
             name + 1);
    FILE *log = fopen(path, "re");
    for (int c; log && (c = getc(log)) != EOF;)
        putchar(c);
    return 0;
}
