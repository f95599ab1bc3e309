/*
 * The user's own probes. Their lines join the side's behind one tag of ours, before its STATUS, so
 * they are saved, merged and read back as any other line is:
 *
 *   EXEC program=nccl.sh line=NCCL busbw=312
 *   EXEC program=nccl.sh result=pass lines=1
 */
#pragma once

#include "sides/probing.h"

bool programs_check(GStrv paths, GError **error);

/* For a side whose probes have run to their STATUS. False if the side itself broke. */
bool programs_run(struct side *side, const struct observer *observer, struct deadline deadline,
                  GError **error);
