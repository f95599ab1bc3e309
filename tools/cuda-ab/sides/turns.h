/* Two names may lead to one machine, and two sides that probed it at once would spoil each other's
 * rates. */
#pragma once

/* This machine's boot ID, which is how machines are told apart. */
const char *turn_here(void);

/* The wait ends when the other side's does, by the run's deadline. A NULL machine is nobody's. */
void turn_take(const char *machine);
void turn_end(const char *machine);
