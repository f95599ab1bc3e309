#pragma once

/* The option by which the sanitizer starts this program again. Its value is CASE:GPU. */
#define SANITIZED_OPTION "sanitized"

/* Runs that case in this very process, and returns the exit code. */
int sanitized_main(const char *value);
