/* Turns the sides' outputs into findings. A pure function of the text. */
#pragma once

#include "compare/result.h"

/* Holds each side against the known answers and against itself, then compares the two. */
void judge(Result *result);
