/* Finding, describing and opening GPUs. These run in the worker. */
#pragma once

#include "agent/common/bus.h"
#include "agent/harness/line.h"

struct outcome device_list(struct bus *listed);
struct outcome device_describe(int gpu, bool brief);
struct outcome device_attach(int gpu);
