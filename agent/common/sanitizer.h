/* Where this machine keeps compute-sanitizer. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define SANITIZER_NAME "compute-sanitizer"

/* Looks on the PATH, and then in the toolkit at CUDA_HOME or /usr/local/cuda. */
bool sanitizer_find(char path[static PATH_MAX]);
