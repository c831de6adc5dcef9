//! What one run of `true` costs under `iron ab` and under `hyperfine -N`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use iron_envelope::median;
use serde_json::Value;

use crate::iron::{build, is_on_path};
use crate::workspace::Result;

/// The difference between these numbers of runs leaves out each tool's start and end.
const RUNS: [usize; 2] = [50, 550];

/// Compare iron's own cost for a run with hyperfine's
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How often the two tools take turns
    #[arg(long, default_value_t = 21)]
    rounds: usize,
}

impl Args {
    pub(crate) fn run(self) -> Result {
        if !is_on_path("hyperfine") {
            return Err("hyperfine is not on the PATH".into());
        }
        let (iron, folder) = (build("release")?, tempfile::tempdir()?);
        // For each round: what iron and hyperfine report, and what each spends.
        let mut rounds: Vec<[[f64; 2]; 2]> = Vec::new();
        for round in 0..self.rounds {
            let mut figures = [[0.0; 2]; 2];
            for tool in [round % 2, 1 - round % 2] {
                let program = (tool == 0).then_some(iron.as_path());
                let [few, many] = RUNS.map(|runs| measure(program, folder.path(), runs));
                let ((_, short), (reported, long)) = (few?, many?);
                (figures[0][tool], figures[1][tool]) =
                    (reported, (long - short) / (2 * (RUNS[1] - RUNS[0])) as f64);
            }
            rounds.push(figures);
        }
        println!("| One run of `true` | iron | hyperfine -N | Ratio |\n|---|--:|--:|--:|");
        for (at, name) in ["Time reported", "Time spent"].into_iter().enumerate() {
            let middle = |of: fn([f64; 2]) -> f64| {
                median(&Vec::from_iter(rounds.iter().map(|round| of(round[at]))))
                    .unwrap_or_default()
            };
            let (ours, theirs, ratio) =
                (middle(|[a, _]| a * 1e6), middle(|[_, b]| b * 1e6), middle(|[a, b]| a / b));
            println!("| {name} | {ours:.0} µs | {theirs:.0} µs | {ratio:.2} |");
        }
        Ok(())
    }
}

/// The mean that iron, or else hyperfine, reports of two commands with so many runs each, and how
/// long it took in all.
fn measure(iron: Option<&Path>, folder: &Path, runs: usize) -> Result<(f64, f64)> {
    let mut command = Command::new(iron.unwrap_or("hyperfine".as_ref()));
    command.current_dir(folder).args(match iron {
        Some(_) => ["ab", "--report=json"],
        None => ["-N", "--export-json=out.json"],
    });
    let began = Instant::now();
    let done =
        command.args(["true", "true", "--warmup=1", "--runs", &runs.to_string()]).output()?;
    let spent = began.elapsed().as_secs_f64();
    if !done.status.success() {
        return Err(String::from_utf8_lossy(&done.stderr).into());
    }
    let reported = match iron {
        Some(_) => {
            let report: Value = serde_json::from_slice(&done.stdout)?;
            let mut rows = report["metrics"].as_array().into_iter().flatten();
            rows.find(|row| row["name"] == "wall_time").and_then(|row| row["baseline"].as_f64())
        }
        None => {
            let export: Value = serde_json::from_slice(&fs::read(folder.join("out.json"))?)?;
            export["results"][0]["mean"].as_f64()
        }
    };
    Ok((reported.ok_or("no mean was reported")?, spent))
}
