/*
 * The process that talks to CUDA. Its parent never does, so the parent can always fork another one,
 * and survives whatever a driver does to this one. There is one worker at a time, which also suits
 * a card in exclusive-process mode.
 */
#pragma once

#include "agent/common/bus.h"
#include "agent/common/deadline.h"
#include "agent/harness/line.h"

/* Starts CUDA, if this is the worker's first call, and lists its GPUs in its own order. */
struct outcome worker_list_gpus(struct bus *listed, struct deadline run);

/* Prints the lines that open a GPU's block. */
struct outcome worker_describe(int gpu, bool brief, struct deadline run);

/* Runs a step on a GPU. After any failure the next call gets a new process. */
struct outcome worker_run(struct outcome (*step)(void), int gpu, struct deadline run);

/* Ends the worker, if there is one. It can still crash or hang while CUDA shuts down. */
struct outcome worker_retire(struct deadline run);
