/* Reads what compute-sanitizer's memcheck printed. */
#pragma once

#include <stdbool.h>

struct sanitizer_log {
    bool has_summary;
    long findings;       /* by the summary, less the failed calls that only follow from one */
    char first[200];     /* the first invalid access, as the fields of a SANITIZER line */
    char complaint[100]; /* its first message of any kind */
};

/* Cuts the text up. */
void sanitizer_log_read(char *text, struct sanitizer_log *log);
