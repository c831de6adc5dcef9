//! The folder that criterion.rs writes: `GROUP/FUNCTION/VALUE/new/sample.json` and its like.
//!
//! The key is `full_id`, and times are taken as nanoseconds, since the files do not name a custom
//! measurement. `target/criterion@NAME` reads what was saved with `--save-baseline NAME`. The
//! folder may hold leftovers of earlier runs, so iron marks results that are over an hour older
//! than the rest. A result without its `benchmark.json` is named after its folders, with a warning.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Metric};

use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::Rows;
use crate::spec::{JsonSign, Read, Spec};
use crate::{Error, folder, negative, source};

pub(crate) const FORMAT: Spec = Spec {
    name: "criterion",
    json: JsonSign::Marked(is_in),
    is_in_text: None,
    read: Read::Whole(|_, _| {
        Err(Fault::at(
            "",
            "criterion's results are a folder; give iron that, usually `target/criterion`",
        ))
    }),
};

/// `base/` is a copy of this after a plain run, and `change/` holds ratios.
pub(crate) const LATEST: &str = "new";
pub(crate) const SAMPLES: &str = "sample.json";
const IDENTITY: &str = "benchmark.json";

/// No benchmark takes this long, so results on either side of such a pause are from two runs.
const PAUSE_BETWEEN_RUNS: Duration = Duration::from_secs(3600);

/// Whether this is one file of a tree, which is no use alone.
fn is_in(document: &Json) -> bool {
    document.has(&["iters", "times"])
        || document.has(&["full_id", "directory_name"])
        || document.get("mean").has(&["point_estimate", "confidence_interval"])
}

pub(crate) fn is_result(file: &Path) -> bool {
    file.ends_with(IDENTITY) && file.with_file_name(SAMPLES).exists()
}

/// Splits `TREE@NAME`, unless something of that very name exists.
pub(crate) fn named_baseline(path: &Path) -> Option<(&Path, &str)> {
    let (tree, name) = path.to_str()?.rsplit_once('@')?;
    (!path.exists() && Path::new(tree).is_dir()).then(|| (Path::new(tree), name))
}

pub(crate) fn no_baseline(name: &str) -> Fault {
    let name = source::excerpt(name);
    format!("no baseline is named `{name}`; save one with criterion's `--save-baseline`").into()
}

/// The result folders called `baseline` in a tree, or the tree itself where it is one result.
pub(crate) fn find(tree: &Path, baseline: &str) -> Result<Vec<PathBuf>, Error> {
    if is_result(&tree.join(IDENTITY)) {
        return Ok(vec![tree.to_owned()]);
    }
    let mut results: Vec<PathBuf> = Vec::new();
    for file in folder::walk(tree) {
        let file = file?;
        let folder = file.path().parent().filter(|folder| folder.ends_with(baseline));
        let Some(folder) = folder else { continue };
        // Half a result counts too, but a file of such a name may also be another tool's.
        let name = file.file_name();
        let is_half = || {
            name == "estimates.json"
                || (name == IDENTITY || name == SAMPLES)
                    && load(file.path()).is_ok_and(|f| is_in(&f))
        };
        let is_known = results.last().is_some_and(|last| last == folder);
        if !is_known && (is_result(&folder.join(IDENTITY)) || is_half()) {
            results.push(folder.to_owned());
        }
    }
    Ok(results)
}

/// The files in a tree that could hold another tool's results.
pub(crate) fn foreign_files(tree: &Path) -> Vec<PathBuf> {
    let is_own = |file: &PathBuf| {
        let names = [SAMPLES, IDENTITY, "estimates.json", "tukey.json", "raw.csv", "CACHEDIR.TAG"];
        let is_report = |end| ["html", "svg", "png", "gnuplot"].iter().any(|known| end == *known);
        names.iter().any(|name| file.ends_with(name)) || file.extension().is_some_and(is_report)
    };
    folder::walk(tree).flatten().map(|file| file.into_path()).filter(|file| !is_own(file)).collect()
}

/// A name that appears in several folders comes from several copies of the tree: several runs.
pub(crate) fn read(tree: &Path, results: &[PathBuf]) -> Result<Envelope, Error> {
    let mut rows = Rows::new();
    let times: Vec<_> = results.iter().map(|result| written_at(result)).collect();
    let latest_run = start_of_latest_run(times.iter().flatten().copied().collect());
    for (result, time) in results.iter().zip(times) {
        let place = |file| {
            result.strip_prefix(tree).unwrap_or(result).join(file).to_string_lossy().into_owned()
        };
        let mut row = match load(&result.join(IDENTITY)).and_then(|id| id.text("full_id")) {
            Ok(name) => Benchmark::new(name),
            Err(cause) => {
                let name = name_from_folders(result.strip_prefix(tree).unwrap_or(result));
                rows.unreadable(place(IDENTITY), format!("{cause}; the row is named `{name}`"));
                Benchmark::new(name)
            }
        };
        if time.is_some() && time < latest_run {
            let message = "criterion wrote this over an hour before its latest results, so it may \
                           be left over from an earlier run; delete the folder and run again";
            row.caveats.push(Caveat::new(CaveatKind::Incomplete, message));
        }
        match load(&result.join(SAMPLES)).and_then(|file| time_per_iteration(&file)) {
            Ok(metric) => rows.push_run(row.with_metric(metric), ""),
            Err(cause) => rows.broken(place(SAMPLES), row, cause),
        }
    }
    rows.envelope.results.iter_mut().for_each(negative::fail_times);
    rows.finish().map_err(|fault| fault.of(tree.display()))
}

/// criterion's folders spell a benchmark's name, but for the characters that a path cannot hold.
fn name_from_folders(result: &Path) -> String {
    let folders = result.iter().rev().skip(1).take_while(|name| *name != "criterion");
    let mut names = Vec::from_iter(folders.map(|name| name.to_string_lossy()));
    names.reverse();
    names.join("/")
}

fn time_per_iteration(file: &Json) -> Result<Metric, String> {
    let (times, iterations) =
        (file.need("times", Json::figures)?, file.need("iters", Json::figures)?);
    if times.len() != iterations.len() {
        return Err("`times` and `iters` differ in length".into());
    }
    let samples = times.iter().zip(iterations).map(|(time, count)| time / count).collect();
    Ok(Metric::from_runs("time", vec![samples]).with_unit("ns").with_better(Better::Lower))
}

fn load(path: &Path) -> Result<Json, String> {
    let bytes = source::load_bytes(path).map_err(|error| match error {
        Error::Io { cause, .. } => cause.to_string(),
        _ => "it is past the size limit".into(),
    })?;
    let (text, _) = source::decode_limited(&bytes, "it").map_err(|error| error.to_string())?;
    let mut documents = Documents::scan(&text).unwrap_or_default();
    match (documents.breaks.pop(), documents.found.pop()) {
        (Some(broken), _) => Err(format!("{}: {}", broken.place, broken.cause)),
        (None, found) => Ok(found.ok_or("it holds no JSON that iron reads")?.value),
    }
}

fn written_at(result: &Path) -> Option<SystemTime> {
    fs::metadata(result.join(SAMPLES)).ok()?.modified().ok()
}

fn start_of_latest_run(mut times: Vec<SystemTime>) -> Option<SystemTime> {
    times.sort_unstable();
    let is_pause = |pair: &&[SystemTime]| {
        pair[1].duration_since(pair[0]).is_ok_and(|pause| pause > PAUSE_BETWEEN_RUNS)
    };
    times.windows(2).rfind(is_pause).map(|pair| pair[1])
}
