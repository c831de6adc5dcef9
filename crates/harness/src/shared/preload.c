// Preloaded into a benchmark program, this answers for the monotonic clock that its harness reads.
//
// IRON_CLOCK=cpu makes that the process's CPU time. IRON_CLOCK_SPEED=N makes it run N times as
// fast, which shortens the times that a benchmark fixes in its source. At exit, the file that
// IRON_WINDOWS names is told when the clock was first and last read, and how often.
// That file also says whether the program waited for time to pass, which a CPU clock does not.
// IRON_TIMED_READS=N says that only the last N reads belong to the benchmark, so that span starts there.
// IRON_HEAP_SHIFT=N allocates N bytes first, so that the places of data vary as those of code do.
// IRON_STOPPED names a file with the time for which the program has been stopped, which is left out.

#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NANOS_PER_SECOND INT64_C(1000000000)
#define KEPT_READS 1024

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static long (*real_syscall)(long, ...);
static int (*real_cond_clockwait)(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
static clockid_t source = CLOCK_MONOTONIC;
static int64_t speed = 1, monotonic_at_start, source_at_start;
static _Atomic int64_t first_read, last_read, reads, recent_reads[KEPT_READS];
static atomic_bool waits_for_time;
static int64_t timed_reads, reads_before_window;
static const char *windows_file;
static int has_reported;
static const int64_t never_stopped;
static const volatile int64_t *stopped = &never_stopped;
static pid_t owner;
static void *volatile heap_shift;

static int64_t read_nanos(clockid_t clock) {
    struct timespec time;
    real_clock_gettime(clock, &time);
    return time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

static struct timespec from_nanos(int64_t nanos) {
    return (struct timespec){nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND};
}

// What the program is told. The true monotonic clock then reads `now`.
static int64_t answer(int64_t *now) {
    int64_t left_out;
    do {
        left_out = *stopped;
        *now = read_nanos(CLOCK_MONOTONIC);
    } while (left_out != *stopped);
    int64_t passed = (source == CLOCK_MONOTONIC ? *now - left_out : read_nanos(source)) - source_at_start;
    return monotonic_at_start + passed * speed;
}

// Programs that the benchmark starts keep the true clock, so they do not get the variable.
static const char *take_variable(const char *name) {
    const char *value = getenv(name);
    unsetenv(name);
    return value;
}

void configure_clock(void) {
    const char *clock = take_variable("IRON_CLOCK"), *times = take_variable("IRON_CLOCK_SPEED");
    if (clock && !strcmp(clock, "cpu")) source = CLOCK_PROCESS_CPUTIME_ID;
    if (times) speed = atoll(times);
    const char *shift = getenv("IRON_HEAP_SHIFT"), *timed = getenv("IRON_TIMED_READS");
    if (shift) heap_shift = malloc((size_t)atoll(shift));
    if (timed) timed_reads = atoll(timed);
    const char *stopped_file = take_variable("IRON_STOPPED");
    if (stopped_file) {
        int file = open(stopped_file, O_RDONLY | O_CLOEXEC);
        stopped = mmap(NULL, sizeof *stopped, PROT_READ, MAP_SHARED, file, 0);
        if (stopped == MAP_FAILED) abort();
        close(file);
    }
    windows_file = take_variable("IRON_WINDOWS");
    owner = getpid();
    monotonic_at_start = read_nanos(CLOCK_MONOTONIC);
    source_at_start = source == CLOCK_MONOTONIC ? monotonic_at_start : read_nanos(source);
    open_window(0);
}

// Another library's constructor may read the clock before this one has run.
__attribute__((constructor)) static void start(void) {
    if (real_clock_gettime) return;
    *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    *(void **)&real_cond_clockwait = dlsym(RTLD_NEXT, "pthread_cond_clockwait");
    *(void **)&real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    // A worker's own clock stays true. Each of its runs is configured by itself.
    if (getenv("IRON_WORKER")) return;
    configure_clock();
    configure_steps();
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    start();
    if (clock != CLOCK_MONOTONIC) return real_clock_gettime(clock, time);
    int64_t now;
    *time = from_nanos(answer(&now));
    // A count that loses a step between threads is close enough, and much cheaper than an exact one.
    int64_t count = atomic_load_explicit(&reads, memory_order_relaxed);
    if (count == 0) first_read = now;
    atomic_store_explicit(&reads, count + 1, memory_order_relaxed);
    atomic_store_explicit(&last_read, now, memory_order_relaxed);
    if (timed_reads) atomic_store_explicit(&recent_reads[count % KEPT_READS], now, memory_order_relaxed);
    return 0;
}

// A timed wait has its deadline by the clock above. That is turned back into true time, or a wait
// of a millisecond could take none, or hours.
static struct timespec true_deadline(struct timespec deadline) {
    // A deadline that is too far off to count in nanoseconds never comes by either clock.
    if (deadline.tv_sec >= INT32_MAX) return deadline;
    int64_t now, left = deadline.tv_sec * NANOS_PER_SECOND + deadline.tv_nsec - answer(&now);
    return from_nanos(now + (left > 0 ? left : 0));
}

// Notes a wait that ended because its time was up, and passes its result on.
static long waited(long result, int is_time_up) {
    if (is_time_up) waits_for_time = 1;
    return result;
}

// Stands in for a function that gives 0 once the time is up, where `has_time` says that it was given any.
#define NOTE_WAITS_OF(name, parameters, arguments, has_time)                 \
    int name parameters {                                                    \
        static int(*real) parameters;                                        \
        if (!real) *(void **)&real = dlsym(RTLD_NEXT, #name);                \
        int may_wait = (has_time), result = real arguments;                  \
        return (int)waited(result, may_wait && result == 0);                 \
    }

NOTE_WAITS_OF(nanosleep, (const struct timespec *time, struct timespec *left), (time, left), 1)
NOTE_WAITS_OF(clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
              (clock, flags, time, left), 1)
NOTE_WAITS_OF(usleep, (useconds_t time), (time), 1)
NOTE_WAITS_OF(poll, (struct pollfd *files, nfds_t count, int time), (files, count, time), time > 0)
NOTE_WAITS_OF(epoll_wait, (int set, struct epoll_event *events, int count, int time), (set, events, count, time), time > 0)
NOTE_WAITS_OF(select, (int count, fd_set *in, fd_set *out, fd_set *other, struct timeval *time),
              (count, in, out, other, time), time && timerisset(time))

// This is how a C++ condition variable waits.
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *given) {
    start();
    struct timespec deadline = clock == CLOCK_MONOTONIC ? true_deadline(*given) : *given;
    int result = real_cond_clockwait(condition, mutex, clock, &deadline);
    return (int)waited(result, result == ETIMEDOUT);
}

// This is how Rust waits, and a C++ future.
long syscall(long number, ...) {
    start();
    long words[6];
    va_list given;
    va_start(given, number);
    for (int at = 0; at < 6; at++) words[at] = va_arg(given, long);
    va_end(given);
    struct timespec deadline;
    if (number == SYS_futex && ((int)words[1] & ~FUTEX_PRIVATE_FLAG) == FUTEX_WAIT_BITSET && words[3]) {
        deadline = true_deadline(*(const struct timespec *)words[3]);
        words[3] = (long)&deadline;
    }
    long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    return waited(result, number == SYS_futex && result < 0 && errno == ETIMEDOUT);
}

void open_window(int64_t earlier_reads) {
    reads_before_window = earlier_reads;
    first_read = last_read = reads = 0;
    waits_for_time = 0;
}

int64_t reads_in_window(void) { return reads; }

void close_window(const char *more) {
    FILE *file = windows_file && getpid() == owner ? fopen(windows_file, "a") : NULL;
    if (!file) return;
    if (timed_reads && timed_reads < reads && timed_reads <= KEPT_READS)
        first_read = recent_reads[(reads - timed_reads) % KEPT_READS];
    if (reads)
        fprintf(file, "{\"pid\": %d, \"start\": %lld, \"end\": %lld, \"clock_reads\": %lld, \"waits_for_time\": %s%s}\n",
                owner, (long long)first_read, (long long)last_read, (long long)(reads + reads_before_window),
                waits_for_time ? "true" : "false", more);
    fclose(file);
    has_reported = 1;
}

__attribute__((destructor)) static void report(void) {
    if (!has_reported) close_window("");
}
