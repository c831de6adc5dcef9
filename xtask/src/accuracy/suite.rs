//! How often `iron bench --strict` is right about a criterion suite, from `iron init` on.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use iron_envelope::median;
use serde_json::Value;

use super::neighbour::{MACHINES, beside};
use crate::iron::output;
use crate::workspace::{Result, root};

const SOURCE: &str = include_str!("../../benches/suite.rs");

const MANIFEST: &str = r#"
[package]
name = "suite"
version = "0.1.0"
edition = "2024"
[dev-dependencies]
criterion = { version = "0.7", default-features = false, features = ["cargo_bench_support"] }
[[bench]]
name = "suite"
path = "suite.rs"
harness = false
[workspace]
"#;

#[derive(Default)]
struct Score {
    harmless_gates: Vec<String>,
    untouched: Vec<Value>,
    slowed: Vec<Value>,
    seconds: Vec<f64>,
}

/// Gates `trials` harmless commits, and as many that give six benchmarks 5% more work.
pub(super) fn print_table(iron: &Path, trials: usize, times_plain_run: bool) -> Result {
    // The folder is kept, so that criterion is compiled only once.
    let repository = Repository::new(iron, &root().join("target/accuracy"))?;
    println!(
        "| Machine | Harmless commits that pass | That fail | Untouched rows cleared | Called changed \
         | 5% losses caught | Median seconds |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (machine, has_neighbour) in MACHINES {
        let score = beside(has_neighbour, || repository.score(trials))?;
        let gates = |gate: &str| score.harmless_gates.iter().filter(|found| *found == gate).count();
        let rows = |rows: &[Value], is_counted: fn(&Value) -> bool| {
            format!("{}/{}", rows.iter().filter(|row| is_counted(row)).count(), rows.len())
        };
        println!(
            "| {machine} | {}/{trials} | {} | {} | {} | {} | {:.0} |",
            gates("pass"),
            gates("fail"),
            rows(&score.untouched, |row| row["verdict"] == "no_change" || row["no_slower"] == true),
            rows(&score.untouched, |row| row["verdict"] == "regression"
                || row["verdict"] == "improvement"),
            rows(&score.slowed, |row| row["verdict"] == "regression"),
            median(&score.seconds).unwrap_or_default(),
        );
    }
    if times_plain_run {
        println!("\nOne plain `cargo bench` of the suite took {:.0?}.", repository.plain_run()?);
    }
    Ok(())
}

struct Repository<'a> {
    iron: &'a Path,
    folder: std::path::PathBuf,
}

impl<'a> Repository<'a> {
    fn new(iron: &'a Path, place: &Path) -> Result<Self> {
        let repository = Self { iron, folder: place.join("suite") };
        _ = fs::remove_dir_all(repository.folder.join(".git"));
        fs::create_dir_all(&repository.folder)?;
        fs::write(repository.folder.join("Cargo.toml"), MANIFEST)?;
        fs::write(repository.folder.join(".gitignore"), "target\nCargo.lock\n")?;
        fs::write(repository.folder.join("suite.rs"), SOURCE)?;
        repository.git(&["init", "-q", "-b", "main"])?;
        output(repository.iron().args(["init", "--force"]))?;
        repository.commit(SOURCE)?;
        Ok(repository)
    }

    fn score(&self, trials: usize) -> Result<Score> {
        let mut score = Score::default();
        for trial in 0..2 * trials {
            let is_slowed = trial % 2 == 1;
            let statement = "black_box(0_u64);";
            let mut source = SOURCE.replace(statement, &statement.repeat(fastrand::usize(2..40)));
            if is_slowed {
                source = source.replace("ROUNDS: usize = 20", "ROUNDS: usize = 21");
            }
            self.git(&["switch", "-qC", "change", "main"])?;
            self.commit(&source)?;
            let (report, time) = self.gate()?;
            score.seconds.push(time.as_secs_f64());
            let gate = report["gate"].as_str().map(String::from);
            score.harmless_gates.extend(gate.filter(|_| !is_slowed));
            for row in report["metrics"].as_array().into_iter().flatten().cloned() {
                let is_mix = row["benchmark"].as_str().is_some_and(|name| name.starts_with("mix/"));
                if is_slowed && is_mix { &mut score.slowed } else { &mut score.untouched }
                    .push(row);
            }
        }
        Ok(score)
    }

    /// The report, and how long it took once both sides had been compiled.
    fn gate(&self) -> Result<(Value, Duration)> {
        self.iron().args(["bench", "--against=main", "--runs=1", "--filter=sum/8"]).output()?;
        let began = Instant::now();
        let done = self
            .iron()
            .args(["bench", "--strict", "--no-skip", "--budget=3m", "--report=json"])
            .output()?;
        let report = serde_json::from_slice(&done.stdout);
        Ok((report.map_err(|_| String::from_utf8_lossy(&done.stderr))?, began.elapsed()))
    }

    /// How long the suite takes with criterion's own settings, once it has been compiled.
    fn plain_run(&self) -> Result<Duration> {
        let cargo =
            |args: &[&str]| output(Command::new("cargo").args(args).current_dir(&self.folder));
        cargo(&["bench", "--no-run"])?;
        let began = Instant::now();
        cargo(&["bench"]).map(|_| began.elapsed())
    }

    fn iron(&self) -> Command {
        let mut command = Command::new(self.iron);
        command
            .current_dir(&self.folder)
            .env("IRON_CACHE_DIR", self.folder.with_file_name("cache"));
        command
    }

    fn commit(&self, source: &str) -> Result {
        fs::write(self.folder.join("suite.rs"), source)?;
        self.git(&["add", "-A"])?;
        self.git(&["commit", "-qm", "Change the suite"])
    }

    fn git(&self, args: &[&str]) -> Result {
        let identity = ["-c", "user.name=xtask", "-c", "user.email=xtask@example.com"];
        output(Command::new("git").current_dir(&self.folder).args(identity).args(args)).map(drop)
    }
}
