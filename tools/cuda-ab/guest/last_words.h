/* What a guest's console says of how the guest ended. */
#pragma once

#include "compare/result.h"

/* The meaning of a sign in the text that the guest will never answer, or NULL. */
const char *last_words_cause(const char *text, size_t size);

/* Adds that, and the end of the side's console, to the side's trouble. */
void last_words_explain(struct side_result *side);
