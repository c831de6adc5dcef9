//! Comparing two programs of 100 MB should cost less time and memory than linking one of them.
//!
//! The programs hold only code, data and symbols. Debug information would slow the linker and not the comparison.
#![allow(missing_docs, clippy::print_stdout)]
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use iron_program_diff::{Difference, compare};

use tempfile::TempDir;

const PROGRAM_SIZE: u64 = 100_000_000;
const FUNCTIONS_PER_OBJECT: usize = 600;

/// Functions that call each other, and that use strings, tables, variables and jump tables.
fn source(steps: &str) -> String {
    let functions = (1..FUNCTIONS_PER_OBJECT).map(|n| {
        let (near, far) = (n - 1, n / 2);
        format!(
            r#"long count{n} = {n};
            static const long table{n}[] = {{{n}, 3, 5, 7}};
            __attribute__((noinline)) long work{n}(const char *text, long size) {{
                long sum = count{n}++;
                for (long at = 0; at < size; at++) switch (text[at]) {{
                    case 0: sum += work{near}("the text of function {n}", sum % 7); break;
                    case 1: sum ^= table{n}[sum & 3] * {n}; break;
                    case 2: sum -= work{far}(text + at, size / 3); break;
                    case 3: sum = sum * 31 + text[sum & 15] / (size | 1); break;
                    case 4: while (sum > {n} && text[at]) sum = sum / 5 + text[at++]; break;
                    default: sum += at * at;
                }}
                return sum;
            }}
            "#
        )
    });
    format!(
        "long work0(const char *text, long size) {{ return size * {steps}; }}\n{}",
        String::from_iter(functions)
    )
}

fn shell(folder: &Path, command: &str) {
    assert!(
        Command::new("sh").args(["-c", command]).current_dir(folder).status().unwrap().success(),
        "{command}"
    );
}

fn link(folder: &Path, side: &str) {
    shell(folder, &format!("cc -o {side} main.c {side}.o copy*.o"));
}

fn build(folder: &Path) {
    fs::write(folder.join("main.c"), "int main(void) { return 0; }").unwrap();
    // The candidate's first function is longer, which moves all the others.
    for (side, steps) in [("old", "1"), ("new", "size * size * size / 1001")] {
        fs::write(folder.join(format!("{side}.c")), source(steps)).unwrap();
        shell(folder, &format!("cc -O2 -fPIE -c {side}.c"));
    }
    shell(
        folder,
        "objcopy --prefix-symbols=copy0_ old.o copy0.o && cc -o one main.c old.o && cc -o two main.c old.o copy0.o",
    );
    let size = |name| fs::metadata(folder.join(name)).unwrap().len();
    let copies = PROGRAM_SIZE / (size("two") - size("one")) + 10;
    shell(
        folder,
        &format!(
            "for n in $(seq {copies}); do objcopy --prefix-symbols=copy${{n}}_ old.o copy$n.o; done"
        ),
    );
    link(folder, "old");
    link(folder, "new");
    println!("each program has {} MB", size("new") / 1_000_000);
}

fn compare_sides(folder: &Path) {
    let difference = compare([&folder.join("old"), &folder.join("new")], [folder; 2]);
    assert!(matches!(&difference, Difference::Code([_, new]) if new.traps[0].function == "work0"));
}

/// The peak memory of this process, or of its largest child so far. Mapped files count while they are resident.
#[cfg(unix)]
fn peak_memory(who: libc::c_int) -> f64 {
    let mut usage = std::mem::MaybeUninit::zeroed();
    // SAFETY: The pointer is valid for one `rusage`, and zeros are a valid one too.
    unsafe {
        libc::getrusage(who, usage.as_mut_ptr());
        usage.assume_init().ru_maxrss as f64
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Windows has neither the linker nor the count of memory that this needs.
#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
fn main() {
    let temporary = TempDir::new().unwrap();
    let folder = temporary.path();
    build(folder);
    // A child inherits its parent's peak, so the linker's is read before the first comparison.
    let linker_memory = peak_memory(libc::RUSAGE_CHILDREN);
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(1))
        .configure_from_args();
    let mut group = criterion.benchmark_group("100 MB");
    // Each comparison is paired with a link, so that the machine's load affects both alike.
    let (mut ratios, mut memory) = (Vec::new(), None);
    group.sampling_mode(SamplingMode::Flat).bench_function("compare two", |bencher| {
        bencher.iter_custom(|iterations| {
            let pairs = (0..iterations).map(|_| {
                let comparing = timed(|| compare_sides(folder));
                memory.get_or_insert_with(|| peak_memory(libc::RUSAGE_SELF) / linker_memory);
                ratios.push(comparing.div_duration_f64(timed(|| link(folder, "new"))));
                comparing
            });
            pairs.sum()
        });
    });
    ratios.sort_by(f64::total_cmp);
    if let (Some(time), Some(memory)) = (ratios.get(ratios.len() / 2), memory) {
        println!(
            "comparing / linking: {time:.2} in time, {memory:.2} in peak memory (the target for each is below 1)"
        );
    }
}
