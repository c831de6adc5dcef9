// What the parts of the preloaded library share. None of it is visible to the benchmark program.

#pragma once
#define _GNU_SOURCE
#include <stdint.h>

#pragma GCC visibility push(hidden)

// Takes the settings of one run from the variables, and opens its window.
void configure_clock(void);
void configure_steps(void);

// Forgets the reads and the waits so far. The next window also counts `earlier_reads`.
void open_window(int64_t earlier_reads);
int64_t reads_in_window(void);

// Reports the window. `more` has further fields of its JSON object, each after a comma.
void close_window(const char *more);

#pragma GCC visibility pop
