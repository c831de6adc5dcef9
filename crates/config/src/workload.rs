//! One benchmark with one value for each of its params, checked and ready to run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use iron_envelope::{Benchmark, Shard};
use iron_readers::Reader;

use crate::extract::Extractor;
use crate::figures::{self, AFTER_SERVER};
use crate::file::{Bench, Cache, File, reader};
use crate::nearest::nearest;
use iron_harness::Harness;
use iron_host::digest::short_digest;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// A larger matrix is a mistake, and would take days.
const LARGEST_MATRIX: usize = 10_000;

/// What iron itself puts into a command.
const PLACEHOLDERS: [&str; 3] = ["filter", "output", "build_dir"];

/// The workloads of one matrix share all that is large, so its memory grows only with its cells.
#[derive(Debug, Clone)]
pub struct Workload {
    pub label: Arc<str>,
    pub bench: Arc<Bench>,
    pub params: BTreeMap<String, String>,
    pub command: Arc<str>,
    /// The commit that runs it has no such benchmark, and so need not be able to.
    pub is_borrowed: bool,
    /// Present for a harness, whose rows are its own.
    pub reader: Option<Arc<Reader>>,
    pub extractor: Arc<Extractor>,
    /// Its server is to be told a free port. Where it is not, `{port}` is text like any other.
    pub wants_port: bool,
    pub timeout: Duration,
    pub tolerance: Option<f64>,
    /// Absent where the sides are meant to differ, and where iron writes the command itself.
    pub hash: Option<String>,
    pub part: Part,
}

/// How much of a workload a filter and a shard leave to this run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Its cases are dealt to all the shards, if there are any.
    Shared,
    /// Only some shards build it, and this is one of those.
    Dealt(Shard),
    /// It is neither built nor run.
    LeftOut,
}

impl Workload {
    /// One workload for each cell of the benchmark's matrix.
    pub fn expand(bench: &Bench, file: &File) -> Result<Vec<Self>, String> {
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
        let shared = Self::new(bench.clone(), &cells[0], file)?;
        let cell = |params| {
            let mut workload = Self { params, ..shared.clone() };
            workload.hash = bench.harness.is_none().then(|| workload.digest(file));
            workload.label = workload.result().label().into();
            workload
        };
        Ok(cells.into_iter().map(cell).collect())
    }

    /// The workload of a command that is compared with another command.
    pub fn of_command(bench: Bench, file: &File) -> Result<Self, String> {
        Self::new(bench, &BTreeMap::new(), file)
    }

    fn new(bench: Bench, params: &BTreeMap<String, String>, file: &File) -> Result<Self, String> {
        let figures = || figures::names().chain(AFTER_SERVER);
        if let Some(name) = bench.judge.iter().find(|name| !figures().any(|n| n == *name)) {
            let known = nearest(name, figures().map(|n| n as &str)).unwrap_or_default();
            return Err(format!("there is no built-in figure `{name}`; the nearest is `{known}`"));
        }
        if let Some(name) = bench.judge.iter().find(|name| name.starts_with("server_"))
            && bench.serve.is_none()
        {
            return Err(format!("`{name}` is a figure of a server, so it needs `serve`"));
        }
        let variables = file.env.values().chain(bench.env.values()).map(|value| value.text());
        let wants_port = bench.serve.is_some()
            && !params.contains_key("port")
            && variables.chain(bench.serve.clone()).any(|text| text.contains("{port}"));
        let extractor = Extractor::new(&bench, params)?;
        let writes_results = bench.output.is_some() || bench.command.contains("{output}");
        let implied = (writes_results && extractor.is_empty()
            || bench.list.is_some() && !runs_by_name(&bench))
        .then_some("auto");
        let of_harness = bench.harness.map(|name| name.harness().traits().key);
        let format = of_harness.or(bench.format.as_deref()).or(implied);
        let reader = format.map(|format| reader(format, file)).transpose()?;
        let bench = Arc::new(bench);
        Ok(Self {
            label: bench.name.as_str().into(),
            params: BTreeMap::new(),
            command: bench.command.as_str().into(),
            is_borrowed: false,
            reader: reader.map(Arc::new),
            extractor: Arc::new(extractor),
            wants_port,
            timeout: bench.timeout.or(file.timeout).map_or(DEFAULT_TIMEOUT, |time| time.0),
            tolerance: bench.tolerance.or(file.tolerance).map(|fraction| fraction.0),
            hash: None,
            part: Part::Shared,
            bench,
        })
    }

    pub fn harness(&self) -> Option<&'static dyn Harness> {
        self.bench.harness.map(|name| name.harness())
    }

    pub fn is_selected(&self) -> bool {
        self.part != Part::LeftOut
    }

    /// Whether its rows have names of their own.
    pub fn has_cases(&self) -> bool {
        self.reader.is_some() || self.bench.list.is_some()
    }

    /// Whether its command runs one listed case, by its name.
    pub fn runs_by_name(&self) -> bool {
        runs_by_name(&self.bench)
    }

    /// A path, a variable or an argument from the benchmark's keys, with its params filled in.
    pub fn fill(&self, text: &str) -> String {
        iron_shell::fill_text(text, |name| self.params.get(name).cloned())
    }

    /// The variables of its commands, given those of its project.
    pub fn env(&self, project: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let own = self.bench.env.iter().map(|(name, value)| (name, value.text()));
        let all = project.iter().map(|(name, text)| (name, text.clone())).chain(own);
        all.map(|(name, text)| (name.clone(), self.fill(&text))).collect()
    }

    /// A result of this workload, with no figures yet.
    pub fn result(&self) -> Benchmark {
        let mut result = Benchmark::new(&self.bench.name);
        result.params = self.params.clone();
        result.workload = self.hash.clone();
        result
    }

    /// Baselines store it, so what goes into it must not change.
    fn digest(&self, file: &File) -> String {
        let Bench { command, cwd, prepare, serve, .. } = &*self.bench;
        short_digest(&(
            command.trim(),
            self.env(&file.variables()),
            &self.params,
            cwd,
            prepare,
            serve,
        ))
    }
}

fn runs_by_name(bench: &Bench) -> bool {
    bench.list.is_some() && bench.command.contains("{case}") && !bench.params.contains_key("case")
}

/// Refuses keys that would be ignored in silence, or that contradict each other.
fn check(bench: &Bench) -> Result<(), String> {
    let others = [&bench.list, &bench.build, &bench.reference, &bench.prepare, &bench.cleanup];
    let commands = others.into_iter().chain([&bench.serve, &bench.ready]).flatten();
    let own = Some(&bench.command).filter(|command| !command.is_empty());
    for command in commands.chain(own) {
        iron_shell::words(command).map_err(|cause| format!("`{command}`: {cause}"))?;
    }
    if let Some(name) = bench.params.keys().find(|name| PLACEHOLDERS.contains(&name.as_str())) {
        return Err(format!("iron fills in {{{name}}} itself; give that param another name"));
    }
    let has_filter = bench.command.contains("{filter}") && !bench.command.contains("${filter}");
    let has_own_figures = !(bench.metrics.is_empty()
        && bench.checks.is_empty()
        && !bench.valgrind
        && bench.judge.is_empty());
    let (has_harness, builds_harness) =
        (bench.harness.is_some(), bench.target.is_some() || !bench.build_args.is_empty());
    let own_reading = [&bench.format, &bench.output, &bench.list, &bench.reference];
    let reads_rows = has_harness
        || bench.command.contains("{output}")
        || own_reading.iter().any(|key| key.is_some());
    let rules = [
        (bench.name.trim().is_empty(), "its name is empty"),
        (own.is_none() && !has_harness, "it needs a `command` to time, or a `harness`"),
        (
            has_harness && (has_own_figures || own_reading.iter().any(|key| key.is_some())),
            "with `harness`, iron reads the rows itself; take out `format`, `output`, `list`, \
             `reference`, `metrics`, `checks`, `judge` and `valgrind`",
        ),
        (
            has_harness
                && own.is_some_and(|command| {
                    has_filter || iron_shell::has_shell_syntax(&command.replace('{', ""))
                }),
            "with `harness`, `command` is only a program and its first arguments; iron adds the rest",
        ),
        (
            builds_harness && (!has_harness || own.is_some()),
            "`target` and `build_args` need `harness`, and no `command`",
        ),
        (
            bench.timed == Some(false) && !has_own_figures && !reads_rows,
            "with `timed = false` it needs `metrics`, `checks`, `judge` or `format`, or nothing is judged",
        ),
        (
            bench.timed == Some(false) && has_harness,
            "a harness's rows are timings, so `timed = false` would leave nothing to judge",
        ),
        (!has_harness && !bench.args.is_empty(), "`args` needs `harness`; put them in `command`"),
        (
            bench.layouts.is_some_and(|count| count > 0) && (!has_harness || own.is_some()),
            "`layouts` needs `harness` and no `command`, since iron must link the program itself",
        ),
        (
            has_filter && bench.list.is_none(),
            "{filter} needs `list`, a command that prints the names",
        ),
        (
            bench.list.is_some() && !has_filter && !runs_by_name(bench),
            "`list` needs {case} or {filter} in the command",
        ),
        (
            bench.list.is_some() && has_own_figures && !runs_by_name(bench),
            "with {filter} each run covers other rows, so it cannot have metrics or checks of its own; use {case}",
        ),
        (
            bench.serve.is_some() && bench.ready.is_none(),
            "`serve` needs `ready`, a command that succeeds once the server is up",
        ),
        (bench.ready.is_some() && bench.serve.is_none(), "`ready` needs `serve`"),
        (
            bench.agree_within.is_some() && bench.reference.is_none() && bench.checks.is_empty(),
            "`agree_within` needs `reference` or `checks`",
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
