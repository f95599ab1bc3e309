/*
 * A rate is measured again before it fails. Only the probe can do that while its buffers and its
 * guest are still there, so it is told beforehand what the comparison will ask.
 */
#pragma once

#include "sides/side.h"

/* Around side A's run, while B starts beside it. */
void goals_withhold(void);
void goals_release(void);

/* If this side has rates to measure, waits for its baseline's, which come by the run's deadline. */
void goals_await(const struct side *side);

/* Adds a --goal for each of those rates: the hardest among the baseline's GPUs. */
void goals_add_arguments(const struct side *side, GPtrArray *argv);
