//! Finds and builds the benchmark programs of CMake projects, whichever harness they use.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use serde::Deserialize;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::link::Link;
use crate::program::{Program, text, write_support};
use crate::shared::search::{files, slashed};
use iron_host::digest::short_digest;
use iron_process::Error;
use iron_process::temporary_folder;

const LISTS: &str = "CMakeLists.txt";
const RELEASE: &str = "-DCMAKE_BUILD_TYPE=Release";
const SOURCE_ENDINGS: [&str; 4] = [".cpp", ".cc", ".cxx", ".cu"];

/// An option with one of these words in its name does something other than build the benchmarks.
const OTHER_OPTIONS: [&str; 9] =
    ["NO", "SKIP", "DISABLE", "USE", "WITHOUT", "SYSTEM", "INSTALL", "DOWNLOAD", "RUN"];

/// The programs that have a source for which `uses_harness` holds. Options that are off, and that
/// have one of `option_words` near the end of their names, are turned on to find them.
pub(crate) fn find(
    root: &Path,
    uses_harness: impl Fn(&str) -> bool,
    option_words: &[&str],
) -> Result<Vec<FoundBench>, Error> {
    let root = root.canonicalize().map_err(Error::system("read the project's folder"))?;
    let sources = files(&root, |name| SOURCE_ENDINGS.iter().any(|end| name.ends_with(end)));
    let mut unclaimed: BTreeSet<PathBuf> =
        sources.filter(|(_, text)| uses_harness(text)).map(|(path, _)| root.join(path)).collect();
    let mut lists: Vec<(PathBuf, String)> = files(&root, |name| name == LISTS).collect();
    lists.sort_by_key(|(path, _)| path.iter().count());
    let starts_project = Regex::new(r"(?im)^\s*project\s*\(").expect("it is valid");
    let (mut tables, mut refusal) = (Vec::new(), None);
    for (path, text) in lists.iter().filter(|(_, text)| starts_project.is_match(text)) {
        let inner = path.parent().unwrap_or(path);
        let project: PathBuf = root.join(inner).components().collect();
        let options = options_to_turn_on(text, option_words);
        let tries = [Vec::new()].into_iter().chain(options.iter().map(|one| vec![one.clone()]));
        for options in tries.chain((options.len() > 1).then(|| options.clone())) {
            if !unclaimed.iter().any(|source| source.starts_with(&project)) {
                break;
            }
            let programs = programs(&project, &options).unwrap_or_else(|error| {
                refusal = Some(error);
                Vec::new()
            });
            let wanted = unclaimed.clone();
            for program in programs {
                let own = program.sources.iter().map(|source| project.join(&source.path));
                let own: Vec<PathBuf> = own.filter(|source| wanted.contains(source)).collect();
                unclaimed.retain(|source| !own.contains(source));
                if own.is_empty() {
                    continue;
                }
                let folder: PathBuf = inner.join(&program.paths.source).components().collect();
                let folder = folder.strip_prefix(".").unwrap_or(&folder);
                let depth = folder.iter().count().saturating_sub(inner.iter().count());
                let source = (inner != "").then(|| format!("-S./{}", "../".repeat(depth)));
                let build_args = source.into_iter().chain(options.clone()).collect();
                let (name, cwd) = (program.name, slashed(folder));
                tables.push(FoundBench { name, cwd, build_args, ..FoundBench::default() });
            }
        }
    }
    refusal.filter(|_| tables.is_empty()).map_or(Ok(tables), Err)
}

fn options_to_turn_on(lists: &str, option_words: &[&str]) -> Vec<String> {
    let option = Regex::new(r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*([\w${}]+)");
    let project = Regex::new(r"(?im)^\s*project\s*\(\s*([\w.+-]+)").expect("it is valid");
    let project = project.captures(lists).map(|found| found[1].to_owned()).unwrap_or_default();
    let option = option.expect("it is valid");
    let names =
        option.captures_iter(lists).map(|found| found[1].replace("${PROJECT_NAME}", &project));
    let names: Vec<String> = names.filter(|name| !name.contains('$')).collect();
    let builds = |name: &str, word: &str| {
        let name = name.to_uppercase();
        name.rsplit('_').next().is_some_and(|last| last.contains(word))
            && !name.split('_').any(|part| OTHER_OPTIONS.contains(&part))
    };
    let in_order =
        option_words.iter().flat_map(|word| names.iter().filter(|name| builds(name, word)));
    in_order.map(|name| format!("-D{name}=ON")).collect()
}

/// A target, as CMake's file API describes it.
#[derive(Deserialize)]
struct Target {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    paths: TargetPaths,
    #[serde(default)]
    sources: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct TargetPaths {
    source: PathBuf,
}

#[derive(Deserialize)]
struct SourceFile {
    path: PathBuf,
}

/// Configures a project in a temporary folder, and asks CMake which programs it would build.
fn programs(project: &Path, options: &[String]) -> Result<Vec<Target>, Error> {
    let folder = temporary_folder()?;
    let api = folder.path().join(".cmake/api/v1");
    write_support(&api.join("query/codemodel-v2"), "")?;
    let mut cmake = Command::new("cmake");
    cmake.arg("-S").arg(project).arg("-B").arg(folder.path()).arg(RELEASE).args(options);
    let ended = iron_process::output(&cmake, &[], &|| false).map_err(Error::system("run cmake"))?;
    if !ended.status.success() {
        return Err(Error::Command {
            command: ["cmake".to_owned()]
                .iter()
                .chain(options)
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
            reason: "could not configure the project".into(),
            output: iron_readers::plain::text(&ended.stderr).trim().to_owned(),
        });
    }
    let replies = files(&api.join("reply"), |name| name.starts_with("target-")).collect::<Vec<_>>();
    let targets = replies.iter().filter_map(|(_, json)| serde_json::from_str::<Target>(json).ok());
    Ok(targets.filter(|target| target.kind == "EXECUTABLE").collect())
}

/// `prelude` is C++ that is put before every source.
pub(crate) fn build(
    job: &mut BuildJob<'_>,
    prelude: Option<&str>,
) -> Result<Option<Program>, Error> {
    // CMake remembers a setting that is no longer given, so other arguments get another folder.
    let form = if job.wants_layouts { "layouts" } else { "plain" };
    let names_source = job.build_args.iter().any(|argument| argument.starts_with("-S"));
    let cwd = job.cwd.filter(|_| names_source);
    let settings = short_digest(&(job.build_args, cwd, prelude));
    let folder = job.build_dir.join(format!("cmake-{form}-{settings}"));
    let [include, recorder, header] =
        ["iron.cmake", "iron-link.sh", "iron-prelude.hpp"].map(|name| folder.join(name));
    write_support(&include, include_str!("cmake_project.cmake"))?;
    write_support(&recorder, include_str!("cmake_link.sh"))?;
    write_support(&header, prelude.unwrap_or_default())?;
    let (target, named) = (job.target_or_name().to_owned(), folder.join(job.file_stem()));
    let path_if = |is_wanted: bool, path: &Path| if is_wanted { text(path) } else { String::new() };
    let mut configure = vec![
        "cmake".to_owned(),
        format!("-B{}", text(&folder)),
        RELEASE.to_owned(),
        format!("-DCMAKE_PROJECT_INCLUDE={}", text(&include)),
        format!("-DIRON_TARGET={target}"),
        format!("-DIRON_PROGRAM_FILE={}", text(&named)),
        format!("-DIRON_LINK_RECORDER={}", path_if(job.wants_layouts, &recorder)),
        format!("-DIRON_PRELUDE={}", path_if(prelude.is_some(), &header)),
    ];
    configure.extend((!names_source).then(|| format!("-S{}", text(job.root))));
    job.untimed.require(configure.iter().chain(job.build_args).map(String::as_str))?;
    let file = fs::read_to_string(&named).unwrap_or_default();
    if file.is_empty() {
        return Ok(None);
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).to_string();
    let folder = text(&folder);
    job.untimed.require([
        "cmake",
        "--build",
        &folder,
        "--target",
        &target,
        "--parallel",
        &cores,
    ])?;

    let record = fs::read_to_string(format!("{file}.link")).unwrap_or_default();
    let links = record.split_once('\0').map(|(folder, words)| {
        Link::replaying(words.split_terminator('\0').map(String::from).collect(), folder.as_ref())
    });
    Ok(Some(Program { links: links.unwrap_or_default(), ..Program::at(file.as_ref()) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_that_build_benchmarks_are_turned_on() {
        let lists = "project(sums)\noption(SUMS_BUILD_TESTS \"\" OFF)\noption(SKIP_BENCHMARKS \"\")\n\
                     OPTION( ${PROJECT_NAME}_Benchmarks \"\" OFF)\noption(BENCH_WITH_CUDA \"\" OFF)";
        assert_eq!(
            options_to_turn_on(lists, &["BENCH", "TEST"]),
            ["-Dsums_Benchmarks=ON", "-DSUMS_BUILD_TESTS=ON"]
        );
    }
}
