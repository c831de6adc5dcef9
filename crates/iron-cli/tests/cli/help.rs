//! Every example in the help is run, as it stands on a terminal of 80 columns.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::generated::repository_file;
use crate::sandbox::{Run, Sandbox};

const CONFIG: &str = "[[bench]]\nname = 'decode'\ncommand = 'cat size'\ntimed = false\n\
                      params.tokens = [8, 64]\n\
                      metrics.size = { regex = '(\\d+)', kind = 'count', better = 'lower' }\n";

const GO_OUTPUT: &str = "BenchmarkDecode 1000 1726 ns/op\n";

/// Stand-ins for the programs that the examples name. `old` and `new` are a user's own.
const PROGRAMS: [(&str, &str); 8] = [
    ("old", "echo 40 t/s, PPL = 5.1234"),
    ("new", "echo 44 t/s, PPL = 5.1236"),
    ("old.test", "echo BenchmarkDecode 1000 1726 ns/op"),
    ("new.test", "echo BenchmarkDecode 1000 1726 ns/op"),
    ("go", "echo BenchmarkDecode 1000 1726 ns/op"),
    ("make", "true"),
    // Without perf, explain counts instructions, which three pairs decide.
    ("perf", "false"),
    ("jq", "grep schema_version"),
];

/// Makes the files that the examples name, by iron where they are iron's own.
const SET_UP: &str = "set -e
    for name in before after old-1 old-2 old-3 new-1 new-2 new-3; do cp go.txt $name.txt; done
    iron keygen -o ci
    iron snap --from run.json -o before.json
    iron snap --from run.json --key ci -o result.json
    mkdir -p results baselines
    for name in after monday tuesday friday results/1 results/2; do cp result.json $name.json; done
    cp result.json baselines/apple-m5-max.json
    iron catalog add run.json --operator lab-2 --runtime 'vllm 0.7.0'";

/// A repository whose last commit on `main` is a loss, with a branch checked out.
fn project() -> Sandbox {
    let ignored = "*\n!/iron.toml\n!/size\n!/.gitignore\n";
    let files = [("iron.toml", CONFIG), ("size", "1000"), (".gitignore", ignored)];
    let sandbox = Sandbox::repository(&files);
    sandbox.git(&["tag", "v1.0"]);
    sandbox.git(&["tag", "v1.4.0"]);
    (0..7).for_each(|_| _ = sandbox.commit(&[]));
    sandbox.commit(&[("size", "2000")]);
    for (name, script) in PROGRAMS {
        sandbox.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run =
        |speed: f64| json!({ "throughput_tok_per_s": speed, "ttft_p50_ms": 31.25 }).to_string();
    let timing = |command: &str| json!({ "command": command, "mean": 1.0, "times": [1.0, 1.1] });
    let record = json!({ "commit": { "id": "a".repeat(40) }, "benches": [{ "name": "a", "value": 1, "unit": "s" }] });
    let sweep = "| model | backend | fa | test | t/s |\n| - | - | -: | -: | -: |\n\
                 | m | CPU | 0 | pp512 | 40.00 ± 0.20 |\n| m | CPU | 1 | pp512 | 48.00 ± 0.20 |\n";
    for (name, text) in [
        ("README.md", "words ".repeat(100)),
        ("go.txt", GO_OUTPUT.into()),
        ("run.json", run(1384.27)),
        ("bench.json", run(1171.93)),
        ("hyperfine.json", json!({ "results": [timing("a"), timing("b")] }).to_string()),
        ("llama-bench.json", sweep.into()),
        (
            "dev/bench/data.js",
            format!("window.BENCHMARK_DATA = {}", json!({ "entries": { "a": [record] } })),
        ),
    ] {
        sandbox.write(name, text);
    }
    shell(&sandbox, SET_UP).exits(0);
    sandbox
}

/// What must have happened before the examples of a command.
fn preparation(command: &str) -> &'static str {
    match command {
        "iron init" => "git rm -q iron.toml && git commit -qm 'Start again'",
        "iron history" => "iron snap --baseline && git add -f baselines && git commit -qm 'Add'",
        "iron compare" => "mkdir runs && cp run.json bench.json runs",
        "iron snap" => "for n in 1 2; do iron bench --no-diff --shard $n/2 --json shard-$n.json; done",
        "iron merge" => {
            "iron bench --against main --report json > report.json
             for n in 1 2; do iron bench --against main --shard $n/2 --report json > shard-$n.json; done"
        }
        "iron completions" => "mkdir -p ~/.local/share/bash-completion/completions",
        _ => "true",
    }
}

fn shell(sandbox: &Sandbox, script: &str) -> Run {
    let bin = Path::new(env!("CARGO_BIN_EXE_iron")).parent().unwrap();
    let (own, usual) = (sandbox.path(""), std::env::var("PATH").unwrap());
    let path = format!("{}:{}:{usual}", bin.display(), own.display());
    Run::of(sandbox.command("sh").args(["-c", script]).env("PATH", path).env("COLUMNS", "80"))
}

fn run_examples(is_wanted: impl Fn(&str) -> bool) {
    let reference = fs::read_to_string(repository_file("docs/commands.md")).unwrap();
    let commands = reference.lines().filter_map(|line| line.strip_prefix("## "));
    for command in commands.filter(|command| is_wanted(command)) {
        let sandbox = project();
        shell(&sandbox, preparation(command)).exits(0);
        let help = shell(&sandbox, &format!("{command} -h")).exits(0).stdout.replace("\\\n", "");
        let examples = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        let examples = Vec::from_iter(examples.take_while(|line| !line.is_empty()));
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            assert!(example.contains("iron "), "`{command} -h` wraps an example:\n{help}");
            let run = shell(&sandbox, example);
            assert_eq!(run.code, Some(0), "{example}\n{}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn the_examples_in_the_help_run() {
    run_examples(|command| command != "iron explain");
}

#[test]
#[ignore = "needs valgrind"]
fn the_examples_of_explain_run() {
    run_examples(|command| command == "iron explain");
}
