// Makes a program a worker that forks for each run, just before `main`. Its static initialisers then
// run only once. iron's process crate describes the protocol.

#include "preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// A worker that cannot serve ends with this, and iron then starts a process for each run.
#define CANNOT_SERVE 70

typedef int Main(int, char **, char **);

static Main *real_main;
static const char *worker_folder;

static int open_in_folder(const char *name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", worker_folder, name);
    int file = open(path, flags | O_CLOEXEC, 0600);
    if (file < 0) _exit(CANNOT_SERVE);
    return file;
}

// The entries of a file, after one place that is left empty and before a null pointer.
static char **read_entries(const char *name, int *count) {
    int file = open_in_folder(name, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *text = malloc(size + 1), **entries = calloc(size + 2, sizeof *entries);
    if (!text || !entries || pread(file, text, size, 0) != (ssize_t)size) _exit(CANNOT_SERVE);
    close(file);
    *count = 1;
    for (char *entry = text; entry < text + size; entry += strlen(entry) + 1) entries[(*count)++] = entry;
    return entries;
}

static int run_request(char *program) {
    dup2(open_in_folder("stdout", O_WRONLY | O_CREAT | O_TRUNC), STDOUT_FILENO);
    dup2(open_in_folder("stderr", O_WRONLY | O_CREAT | O_TRUNC), STDERR_FILENO);
    int count;
    char **variables = read_entries("variables", &count);
    while (--count) putenv(variables[count]);
    char **arguments = read_entries("arguments", &count);
    arguments[0] = program;
    configure_clock();
    return real_main(count, arguments, environ);
}

// A fork has only the thread that made it. The folder of threads has a link for each, and two more.
static int has_other_threads(void) {
    struct stat threads;
    return stat("/proc/self/task", &threads) != 0 || threads.st_nlink != 3;
}

static int serve(int count, char **arguments, char **variables) {
    (void)count, (void)variables;
    if (has_other_threads()) _exit(CANNOT_SERVE);
    unsetenv("IRON_WORKER");
    unsetenv("IRON_STOPPED");
    int requests = open_in_folder("requests", O_RDONLY), replies = open_in_folder("replies", O_WRONLY);
    fflush(NULL);
    unsigned char message = 0;
    while (write(replies, &message, 1) == 1 && read(requests, &message, 1) == 1 && message) {
        int status;
        pid_t child = fork();
        if (child == 0) return run_request(arguments[0]);
        if (child < 0 || waitpid(child, &status, 0) != child) _exit(CANNOT_SERVE);
        message = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    // Each run has already had the program's destructors.
    _exit(0);
}

// The C library calls this with the program's `main`.
int __libc_start_main(Main *entry, int count, char **arguments, void *init, void *end, void *unload, void *stack) {
    int (*real)(Main *, int, char **, void *, void *, void *, void *);
    *(void **)&real = dlsym(RTLD_NEXT, "__libc_start_main");
    real_main = entry;
    worker_folder = getenv("IRON_WORKER");
    return real(worker_folder ? serve : entry, count, arguments, init, end, unload, stack);
}
