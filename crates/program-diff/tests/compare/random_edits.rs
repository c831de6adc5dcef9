//! Changes generated programs at random. Every kernel whose result changes must meet a trap, on both sides.
//!
//! A file in `kernels` holds a prelude, the kinds of kernel and `main`, with `---` between them. In a kernel, `@` is
//! its number, `$a` and `$b` are numbers, `$s` is a word and `$p` is 0 or 1.

use fastrand::Rng;
use iron_program_diff::Difference;

use crate::build::{Build, run};

const PARAMETERS: [&str; 4] = ["$a", "$b", "$p", "$s"];

#[derive(Clone)]
struct Kernel {
    template: &'static str,
    values: [String; 4],
}

fn draw(parameter: usize, random: &mut Rng) -> String {
    match PARAMETERS[parameter] {
        "$p" => random.u8(0..2).to_string(),
        // Words often differ only at their end.
        "$s" => format!(
            "word{}",
            String::from_iter((0..random.usize(1..3)).map(|_| random.char('a'..='c')))
        ),
        _ => random.u32(100..900).to_string(),
    }
}

fn source(prelude: &str, kernels: &[Kernel], main: &str) -> String {
    let texts = kernels.iter().enumerate().map(|(number, kernel)| {
        let text = kernel.template.replace('@', &number.to_string());
        PARAMETERS
            .iter()
            .zip(&kernel.values)
            .fold(text, |text, (name, value)| text.replace(name, value))
    });
    let names = Vec::from_iter((0..kernels.len()).map(|number| format!("kernel{number}")));
    format!("{prelude}{}{}", String::from_iter(texts), main.replace("KERNELS", &names.join(", ")))
}

fn check(templates: &'static str, command: &str, edits: usize) {
    let seed = std::env::var("IRON_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let parts = Vec::from_iter(templates.split("---\n"));
    let [prelude, kinds @ .., main] = &parts[..] else { panic!("no kernels") };
    let new_kernel =
        |&template| Kernel { template, values: std::array::from_fn(|at| draw(at, &mut random)) };
    let mut kernels = Vec::from_iter(kinds.iter().chain(kinds).map(new_kernel));
    random.shuffle(&mut kernels);
    let results = |build: &Build, count| {
        Vec::from_iter(
            (0..count).map(|number: usize| run(&build.program(), &[&number.to_string()])),
        )
    };
    let mut old = Build::new(command, &source(prelude, &kernels, main));
    let mut old_results = results(&old, kernels.len());
    let (mut changed, mut unchanged, mut spared) = (0, 0, 0);
    for edit in 0..edits {
        for _ in 0..random.usize(1..6) {
            let (kernel, parameter) =
                (random.usize(..kernels.len()), random.usize(..PARAMETERS.len()));
            kernels[kernel].values[parameter] = draw(parameter, &mut random);
        }
        // A kernel of another kind moves the code and the data of the others.
        if random.u8(..4) == 0 {
            let replaced = random.usize(..kernels.len());
            kernels[replaced].template = kinds[random.usize(..kinds.len())];
        }
        let blank_lines = "\n".repeat(random.usize(..2));
        let text = source(&format!("{prelude}{blank_lines}"), &kernels, main);
        let new = Build::new(command, &text);
        let (new_results, difference) = (results(&new, kernels.len()), old.compare(&new));
        let trapped = match &difference {
            Difference::Code(traps) => Some([old.with_traps(&traps[0]), new.with_traps(&traps[1])]),
            _ => None,
        };
        for (number, (before, after)) in old_results.iter().zip(&new_results).enumerate() {
            assert!(after.status.success(), "kernel{number} failed: {after:?}");
            let is_reached =
                trapped.as_ref().map_or([difference != Difference::Same; 2], |programs| {
                    programs
                        .each_ref()
                        .map(|program| !run(program, &[&number.to_string()]).status.success())
                });
            if before.stdout == after.stdout {
                unchanged += 1;
                spared += usize::from(is_reached == [false; 2]);
            } else {
                changed += 1;
                assert_eq!(
                    is_reached, [true; 2],
                    "seed {seed}, edit {edit}, kernel{number}\n{text}\n{difference:?}"
                );
            }
        }
        (old, old_results) = (new, new_results);
    }
    assert!(changed > 0, "no edit changed a result");
    assert!(2 * spared >= unchanged, "only {spared} of {unchanged} unchanged kernels were spared");
}

const C: &str = include_str!("kernels/c.txt");
const CPP: &str = include_str!("kernels/cpp.txt");
const GO: &str = include_str!("kernels/go.txt");
const RUST: &str = include_str!("kernels/rust.txt");

#[test]
fn c() {
    check(C, "cc -w -O2 -fPIE -pie -o program main.c", 16);
}

#[test]
fn c_at_a_fixed_address() {
    check(C, "cc -w -O2 -fno-PIE -no-pie -o program main.c", 16);
}

#[test]
fn c_without_optimisation() {
    check(C, "cc -w -O0 -fPIC -o program main.c", 16);
}

#[test]
#[ignore = "needs c++"]
fn cpp() {
    check(CPP, "c++ -std=c++17 -w -O2 -o program main.cc", 12);
}

#[test]
fn rust() {
    check(RUST, "rustc --edition 2021 -A warnings -O -C strip=debuginfo -o program main.rs", 8);
}

#[test]
#[ignore = "needs go"]
fn go() {
    check(GO, "go build -ldflags=-w -o program main.go", 8);
}
