/* Finding, describing and opening GPUs. These run in the worker. */
#pragma once

#include <stdbool.h>

#include "agent/harness/line.h"

/* Fails if a card on the bus is missing from CUDA, and still counts those that are there. */
struct outcome device_count(int *count);
struct outcome device_describe(int gpu, bool brief);
struct outcome device_attach(int gpu);
