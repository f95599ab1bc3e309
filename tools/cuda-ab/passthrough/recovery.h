#pragma once

#include "compare/result.h"

/*
 * Gives back the devices of runs that were killed, and returns how many. Each becomes a finding: a
 * note if it is back, and of the given kind if it is not.
 */
unsigned recover_bindings(Result *result, enum finding_kind when_stuck);
