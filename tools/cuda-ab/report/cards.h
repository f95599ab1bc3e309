/* The `cards` of run.json: each GPU once, with its place on each side and its rates. */
#pragma once

#include "base/json.h"
#include "compare/result.h"

void cards_add(Json *run, const Result *result);
