#pragma once

#include "compare/result.h"

/* The text of run.json, which is also what --format json prints. */
char *json_of_result(const Result *result);
