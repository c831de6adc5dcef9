//! One benchmark with one value for each of its params, checked and ready to run.

use std::collections::BTreeMap;
use std::time::Duration;

use iron_envelope::Benchmark;
use iron_ingest::Reader;
use sha2::{Digest, Sha256};

use crate::config::file::{Bench, Cache, File};
use crate::config::{self, nearest};
use crate::execute::builtin;
use crate::extract::Extractor;
use crate::{Side, command};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// A larger matrix is a mistake, and would take days.
const LARGEST_MATRIX: usize = 10_000;

/// What iron itself puts into a command.
const PLACEHOLDERS: [&str; 3] = ["filter", "output", "build_dir"];

#[derive(Debug)]
pub(crate) struct Workload {
    pub label: String,
    pub bench: Bench,
    pub params: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    /// Where the baseline runs another command than the candidate's.
    baseline_command: Option<String>,
    /// Present for a harness, whose rows are its own.
    pub reader: Option<Reader>,
    pub extractor: Extractor,
    pub timeout: Duration,
    pub tolerance: Option<f64>,
    /// Absent where the sides are meant to differ.
    pub hash: Option<String>,
}

impl Workload {
    /// One workload for each cell of the benchmark's matrix.
    pub(crate) fn expand(bench: &Bench, file: &File) -> Result<Vec<Self>, String> {
        check(bench)?;
        let mut cells = vec![BTreeMap::new()];
        for (name, values) in &bench.params {
            if values.is_empty() || cells.len() * values.len() > LARGEST_MATRIX {
                return Err(format!("its params must make 1 to {LARGEST_MATRIX} combinations"));
            }
            let extend = |cell: &BTreeMap<String, String>, value: String| {
                cell.clone().into_iter().chain([(name.clone(), value)]).collect()
            };
            let row = |cell| values.iter().map(move |value| extend(cell, value.text()));
            cells = cells.iter().flat_map(row).collect();
        }
        cells.into_iter().map(|params| Self::new(bench, params, file)).collect()
    }

    pub(crate) fn of_commands(
        [baseline, candidate]: [String; 2],
        bench: Bench,
        file: &File,
    ) -> Result<Self, String> {
        for command in [&baseline, &candidate] {
            command::words(command).map_err(|cause| format!("`{command}`: {cause}"))?;
        }
        let workload = Self::new(&Bench { command: candidate, ..bench }, BTreeMap::new(), file)?;
        Ok(Self { baseline_command: Some(baseline), hash: None, ..workload })
    }

    fn new(bench: &Bench, params: BTreeMap<String, String>, file: &File) -> Result<Self, String> {
        if let Some(name) = bench.judge.iter().find(|name| !builtin::names().any(|n| n == *name)) {
            let known = nearest(name, builtin::names()).unwrap_or_default();
            return Err(format!("there is no built-in figure `{name}`; the nearest is `{known}`"));
        }
        let extractor = Extractor::new(bench, &params)?;
        let writes_results = bench.output.is_some() || bench.command.contains("{output}");
        let implied =
            (writes_results && extractor.is_empty() || bench.list.is_some()).then_some("auto");
        let format = bench.format.as_deref().or(implied);
        let value = |text: String| command::fill_text(&text, |name| params.get(name).cloned());
        let env = file.env.iter().chain(&bench.env);
        let env = env.map(|(name, text)| (name.clone(), value(text.text()))).collect();
        let mut workload = Self {
            label: String::new(),
            bench: bench.clone(),
            env,
            params,
            baseline_command: None,
            reader: format.map(|format| config::reader(format, file)).transpose()?,
            extractor,
            timeout: bench.timeout.or(file.timeout).map_or(DEFAULT_TIMEOUT, |time| time.0),
            tolerance: bench.tolerance.or(file.tolerance).map(|fraction| fraction.0),
            hash: None,
        };
        workload.hash = Some(workload.digest());
        workload.label = workload.result().label();
        Ok(workload)
    }

    pub(crate) fn command(&self, side: Side) -> &str {
        let other = self.baseline_command.as_deref().filter(|_| side == Side::Baseline);
        other.unwrap_or(&self.bench.command)
    }

    /// A path from the benchmark's keys, with its params filled in.
    pub(crate) fn path(&self, text: &str) -> String {
        command::fill_text(text, |name| self.params.get(name).cloned())
    }

    /// A result of this workload, with no figures yet.
    pub(crate) fn result(&self) -> Benchmark {
        let mut result = Benchmark::new(&self.bench.name);
        result.params = self.params.clone();
        result.workload = self.hash.clone();
        result
    }

    /// Baselines store it, so its recipe must not change.
    fn digest(&self) -> String {
        let Bench { command, cwd, prepare, serve, .. } = &self.bench;
        let parts = (command.trim(), &self.env, &self.params, cwd, prepare, serve);
        let json = serde_json::to_vec(&parts).expect("it has only text keys");
        format!("{:x}", Sha256::digest(json))[..16].to_owned()
    }
}

/// Refuses keys that would be ignored in silence, or that contradict each other.
fn check(bench: &Bench) -> Result<(), String> {
    let others = [&bench.list, &bench.build, &bench.reference, &bench.prepare, &bench.cleanup];
    let commands = others.into_iter().chain([&bench.serve, &bench.ready]).flatten();
    for command in commands.chain([&bench.command]) {
        command::words(command).map_err(|cause| format!("`{command}`: {cause}"))?;
    }
    if let Some(name) = bench.params.keys().find(|name| PLACEHOLDERS.contains(&name.as_str())) {
        return Err(format!("iron fills in {{{name}}} itself; give that param another name"));
    }
    let has_filter = bench.command.contains("{filter}") && !bench.command.contains("${filter}");
    let rules = [
        (bench.name.trim().is_empty(), "its name is empty"),
        (
            has_filter && bench.list.is_none(),
            "{filter} needs `list`, a command that prints the names",
        ),
        (bench.list.is_some() && !has_filter, "`list` needs {filter} in the command"),
        (
            bench.list.is_some()
                && !(bench.metrics.is_empty()
                    && bench.checks.is_empty()
                    && !bench.valgrind
                    && bench.judge.is_empty()),
            "with `list` each run covers other rows, so it cannot have metrics or checks of its own",
        ),
        (
            bench.serve.is_some() && bench.ready.is_none(),
            "`serve` needs `ready`, a command that succeeds once the server is up",
        ),
        (bench.ready.is_some() && bench.serve.is_none(), "`ready` needs `serve`"),
        (
            bench.agree_within.is_some() && bench.reference.is_none(),
            "`agree_within` needs `reference`",
        ),
        (
            bench.cache == Some(Cache::Cold) && bench.cache_files.is_empty(),
            "a cold cache needs `cache_files`, the files to evict",
        ),
        (
            bench.cache.is_none() && !bench.cache_files.is_empty(),
            "`cache_files` needs cache = \"warm\" or \"cold\"",
        ),
    ];
    rules.into_iter().find(|(is_broken, _)| *is_broken).map_or(Ok(()), |(_, rule)| Err(rule.into()))
}
