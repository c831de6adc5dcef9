// Lets one criterion process run many benchmarks, in step with the other side of its pair.
//
// With IRON_STEPS set, the lines that criterion prints show where each benchmark begins and ends, and
// each gets a window of its own. If that variable names a file, the two sides count their benchmarks
// there, and neither begins one before the other is ready for it.

#include "preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// A longer line is not one of criterion's, which cuts its titles short.
#define LONGEST_LINE 400

// The other side may hang or crash. After this many naps, about five seconds, this one goes on alone.
#define MOST_NAPS 25000
#define NAP_NANOS 150000

static struct meeting {
    atomic_int sides, steps[2];
} *meeting;
static int own_place, is_stepping;
static int64_t reads_between_cases;

// The benchmark's title and criterion's plan for it, as the insides of JSON strings.
static char title[2 * LONGEST_LINE + 1], plan[4 * LONGEST_LINE + 1];

void configure_steps(void) {
    const char *path = getenv("IRON_STEPS");
    unsetenv("IRON_STEPS");
    is_stepping = path != NULL;
    int file = path && *path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0) return;
    if (ftruncate(file, sizeof *meeting) == 0) {
        void *shared = mmap(NULL, sizeof *meeting, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        meeting = shared == MAP_FAILED ? NULL : shared;
    }
    close(file);
    if (meeting) own_place = atomic_fetch_add(&meeting->sides, 1) & 1;
}

__attribute__((destructor)) static void leave_meeting(void) {
    if (meeting) meeting->steps[own_place] = INT_MAX;
    meeting = NULL;
}

static void wait_for_other_side(void) {
    int step = meeting ? ++meeting->steps[own_place] : 0;
    for (int naps = 0; meeting && meeting->steps[!own_place] < step; naps++) {
        if (naps == MOST_NAPS) leave_meeting();
        nanosleep(&(struct timespec){0, NAP_NANOS}, NULL);
    }
}

static void append_escaped(char *to, size_t room, const char *text) {
    size_t at = strlen(to);
    for (; *text && at + 2 < room; text++) {
        if (*text == '"' || *text == '\\') to[at++] = '\\';
        to[at++] = (unsigned char)*text < ' ' ? ' ' : *text;
    }
    to[at] = 0;
}

static void begin_case(const char *name) {
    title[0] = plan[0] = 0;
    append_escaped(title, sizeof title, name);
    // Set-up that reads the clock may have started a timer that the benchmark relies on.
    reads_between_cases += reads_in_window();
    wait_for_other_side();
    open_window(reads_between_cases);
}

static void end_case(void) {
    char more[sizeof title + sizeof plan + 32];
    snprintf(more, sizeof more, ", \"case\": \"%s\", \"plan\": \"%s\"", title, plan);
    title[0] = 0;
    close_window(more);
    open_window(0);
}

static const char *after(const char *start, const char *line) {
    return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

static void follow(const char *line) {
    const char *measured = after("Benchmarking ", line), *tested = after("Testing ", line);
    if (measured ? strstr(measured, ": Analyzing") != NULL : !strcmp(line, "Success")) {
        if (title[0]) end_case();
    } else if (measured && (strstr(measured, ": Warming up for ") || strstr(measured, ": Collecting "))) {
        append_escaped(plan, sizeof plan, measured);
    } else if (measured || (tested && !title[0])) {
        begin_case(measured ? measured : tested);
    }
}

ssize_t write(int file, const void *bytes, size_t count) {
    static ssize_t (*real)(int, const void *, size_t);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "write");
    if (is_stepping && (file == STDOUT_FILENO || file == STDERR_FILENO) && count && count < LONGEST_LINE) {
        char line[LONGEST_LINE];
        memcpy(line, bytes, count);
        line[count - (line[count - 1] == '\n')] = 0;
        follow(line);
    }
    return real(file, bytes, count);
}
