//! Traps in programs, libraries, threads and children.

use crate::sides::Sides;

const KERNELS: &str = r#"
#include <stdlib.h>
volatile long sink;
__attribute__((noinline)) void kept(void) { for (int i = 0; i < 100; i++) sink += i; }
__attribute__((noinline)) void *edited(void *unused) {
    for (int i = 0; i < 2000; i++) sink += i;
    return unused;
}
__attribute__((constructor)) static void early(void) { if (getenv("EARLY")) edited(0); }
"#;

const MAIN: &str = r#"
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
void kept(void);
void *edited(void *);
int main(int count, char **words) {
    pthread_t threads[8];
    int status = 0;
    switch (words[1][0]) {
    case 'k': kept(); break;
    case 'e': edited(0); edited(0); break;
    case 'f': if (fork()) wait(&status); else edited(0); break;
    case 'o': dlopen("./plugin.so", RTLD_NOW); break;
    case 'p': ((void *(*)(void *))dlsym(dlopen("./plugin.so", RTLD_NOW), "edited"))(0); break;
    case 't':
        for (int i = 0; i < 8; i++) pthread_create(&threads[i], 0, edited, 0);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], 0);
    }
    return status != 0;
}
"#;

fn built(script: &str) -> Sides {
    Sides::with(&[("kernels.c", KERNELS), ("main.c", MAIN)])
        .edit("kernels.c", "2000", "4000")
        .build("cc -O1 -shared -fPIC -o plugin.so kernels.c; cp plugin.so libkernels.so")
        .build(script)
}

#[test]
fn changed_code_is_seen_wherever_it_runs() {
    for inputs in ["kernels.c", "-no-pie kernels.c", "-L. -lkernels '-Wl,-rpath,$ORIGIN'"] {
        built(&format!("cc -O1 -pthread -o bench main.c {inputs} -ldl"))
            .spares("./bench kept; ./bench open")
            .reaches("./bench edited", "runs edited")
            .reaches("./bench fork", "runs edited")
            .reaches("./bench threads", "runs edited")
            .reaches("./bench plugin", "runs edited")
            .reaches("EARLY=1 ./bench kept", "runs edited");
    }
}

#[test]
fn a_program_that_is_read_as_data_is_a_file() {
    built("true")
        .reaches("cksum plugin.so", "uses plugin.so")
        .reaches("test -s plugin.so", "uses plugin.so");
}
