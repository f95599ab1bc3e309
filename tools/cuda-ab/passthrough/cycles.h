#pragma once

#include "compare/result.h"

/* Adds a failure for each field in which either of two passing boots falls short of the other. */
void cycles_compare(const GString *first, const GString *later, unsigned cycle, const char *card,
                    Result *findings);
