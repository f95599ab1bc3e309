/* A copy that crosses sockets is slower, so a probe works from beside its card. */
#pragma once

/*
 * Keeps this thread to those of its first CPUs that are near the card, and has it prefer that
 * node's memory. Where there are no such CPUs, or no nodes, it goes back to all of them.
 */
void numa_move_near(const char *root, const char *address);
