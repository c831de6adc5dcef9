//! How often iron is right about real processes whose difference is known.

mod neighbour;
mod suite;

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use iron_envelope::median;

use self::neighbour::{MACHINES, beside, spin};
use crate::iron::{Rows, build, quoted};
use crate::workspace::Result;

const SLOWDOWNS: [u64; 4] = [0, 5, 10, 20];

/// Long enough that starting the process is a small part of it.
const RUN_TIME: Duration = Duration::from_millis(25);

/// What most CI gates do: a ratio of medians against a fixed threshold.
const THRESHOLD: f64 = 1.02;

/// Score a gate on a criterion suite, and `iron ab` beside a fixed 2% threshold
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How many comparisons of each slowed program; unchanged code gets twice as many
    #[arg(long, default_value_t = 15)]
    trials: usize,
    /// How many harmless commits to the suite are gated, and as many with a loss
    #[arg(long, default_value_t = 2)]
    commits: usize,
    /// Also time one plain `cargo bench` of the suite, which takes about nine minutes
    #[arg(long)]
    plain: bool,
}

/// The program that is measured
#[derive(Debug, clap::Args)]
pub(crate) struct Spin {
    steps: u64,
}

impl Spin {
    pub(crate) fn run(self) -> Result {
        spin(self.steps);
        Ok(())
    }
}

#[derive(Default)]
struct Score {
    failed: usize,
    undecided: usize,
    pairs: Vec<f64>,
    failed_by_threshold: usize,
}

impl Args {
    pub(crate) fn run(self) -> Result {
        let iron = build("release")?;
        if self.commits > 0 {
            suite::print_table(&iron, self.commits, self.plain)?;
        }
        if self.trials > 0 {
            println!();
            self.print_table(&iron)?;
        }
        Ok(())
    }

    fn print_table(&self, iron: &Path) -> Result {
        let own = env::current_exe()?;
        let timed = |_| {
            let began = Instant::now();
            spin(1_000_000);
            began.elapsed()
        };
        let steps =
            (1e6 * RUN_TIME.div_duration_f64((0..9).map(timed).min().unwrap_or(RUN_TIME))) as u64;
        println!(
            "| Machine | Extra work | iron fails | iron undecided | Median pairs | 2% threshold fails |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for (machine, has_neighbour) in MACHINES {
            for percent in SLOWDOWNS {
                let trials = if percent == 0 { 2 * self.trials } else { self.trials };
                let sizes = [steps, steps * (100 + percent) / 100];
                let Score { failed, undecided, pairs, failed_by_threshold } =
                    beside(has_neighbour, || score(iron, &own, sizes, trials))?;
                let pairs = median(&pairs).unwrap_or_default();
                println!(
                    "| {machine} | {percent}% | {failed}/{trials} | {undecided} | {pairs} | {failed_by_threshold}/{trials} |"
                );
            }
        }
        Ok(())
    }
}

fn score(iron: &Path, program: &Path, sizes: [u64; 2], trials: usize) -> Result<Score> {
    let (folder, mut score) = (tempfile::tempdir()?, Score::default());
    let [old, new] = sizes.map(|steps| format!("{} spin {steps}", quoted(program)));
    for _ in 0..trials {
        let rows = Rows::of(iron, folder.path(), [&old, &new], &[])?;
        let pairs = rows.figure("wall_time", "/run_counts/0")?;
        score.failed += usize::from(rows.gate_fails());
        score.undecided += usize::from(rows.is_undecided());
        score.pairs.push(pairs);
        // The threshold gets as many runs as iron took: all of one side, then all of the other.
        let [old, new] = sizes.map(|steps| median_time(program, steps, pairs as usize));
        score.failed_by_threshold += usize::from(new? / old? > THRESHOLD);
    }
    Ok(score)
}

fn median_time(program: &Path, steps: u64, runs: usize) -> Result<f64> {
    let timed = |_| {
        let began = Instant::now();
        Command::new(program)
            .args(["spin", &steps.to_string()])
            .status()
            .map(|_| began.elapsed().as_secs_f64())
    };
    Ok(median(&(0..runs).map(timed).collect::<std::io::Result<Vec<_>>>()?)
        .ok_or("there were no runs")?)
}
