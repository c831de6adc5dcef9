//! Finds and builds the bench targets of Cargo projects, whichever harness they use.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use regex::Regex;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::link::Link;
use crate::program::{Program, text};
use crate::shared::search::{files, slashed};
use crate::shared::{cargo, cargo_env};
use iron_process::Error;

/// The bench targets that use the crate `harness`, in every workspace at or below `root`.
pub(crate) fn find(root: &Path, harness: &str) -> Result<Vec<FoundBench>, Error> {
    find_where(
        root,
        |_, manifest| manifest.contains(harness),
        |own, target| uses(own, target, harness),
    )
}

/// The targets that are wanted, in the workspaces of the manifests that `may_have` some. That is given
/// a manifest's folder and its text.
pub(crate) fn find_where(
    root: &Path,
    may_have: impl Fn(&Path, &str) -> bool,
    is_wanted: impl Fn(&Package, &Target) -> bool,
) -> Result<Vec<FoundBench>, Error> {
    let root = root.canonicalize().map_err(Error::system("read the project's folder"))?;
    let (mut seen, mut tables, mut refusal) = (HashSet::<PathBuf>::new(), Vec::new(), None);
    let manifests = files(&root, |name| name == "Cargo.toml");
    for (manifest, _) in
        manifests.filter(|(path, text)| may_have(&root.join(path.with_file_name("")), text))
    {
        let manifest = root.join(manifest);
        if seen.contains(&manifest) {
            continue;
        }
        let folder = manifest.parent().unwrap_or(&root);
        match metadata(folder) {
            Ok(mut workspace) => {
                workspace
                    .packages
                    .retain(|package| seen.insert(package.manifest_path.clone().into()));
                let targets =
                    bench_targets(&workspace).filter(|(own, target)| is_wanted(own, target));
                tables.extend(targets.filter_map(|(own, target)| table(&root, own, target)));
            }
            Err(cause) => _ = refusal.get_or_insert(cause),
        }
    }
    match refusal.filter(|_| tables.is_empty()) {
        Some(cause) => Err(Error::Invalid(format!("cannot read the Cargo project: {cause}"))),
        None => Ok(tables),
    }
}

fn metadata(folder: &Path) -> Result<Metadata, String> {
    let cargo = MetadataCommand::new().no_deps().current_dir(folder).cargo_command();
    let ended = iron_process::output(&cargo, &[], &|| false)
        .map_err(|cause| format!("cannot start cargo: {cause}"))?;
    let [printed, said] = [&ended.stdout, &ended.stderr].map(|text| String::from_utf8_lossy(text));
    let json = printed.lines().find(|line| line.starts_with('{')).ok_or(said.trim())?;
    MetadataCommand::parse(json).map_err(|cause| cause.to_string())
}

pub(crate) fn source_of(target: &Target) -> String {
    iron_readers::plain::text(&fs::read(&target.src_path).unwrap_or_default()).into_owned()
}

fn uses(package: &Package, target: &Target, harness: &str) -> bool {
    let dependency = package.dependencies.iter().find(|needed| needed.name.contains(harness));
    dependency.filter(|_| target.is_bench()).is_some_and(|dependency| {
        let (source, own_name) =
            (source_of(target), dependency.rename.as_ref().unwrap_or(&dependency.name));
        let in_use = Regex::new(&format!(r"{harness}\w*(::|_main!)")).expect("it is valid");
        in_use.is_match(&source) || source.contains(&format!("{own_name}::"))
    })
}

fn table(root: &Path, package: &Package, target: &Target) -> Option<FoundBench> {
    let source = source_of(target);
    let gate = Regex::new(r#"(?m)^#!\[cfg\(feature *= *"([^"]+)"\)\]"#).expect("it is valid");
    let gates = gate.captures_iter(&source).map(|found| found[1].to_owned());
    let mut features: Vec<String> = target.required_features.iter().cloned().chain(gates).collect();
    features.dedup();
    let folder = package.manifest_path.parent()?.canonicalize().ok()?;
    Some(FoundBench {
        name: target.name.clone(),
        cwd: slashed(folder.strip_prefix(root).ok()?),
        build_args: features.iter().map(|feature| format!("--features={feature}")).collect(),
        second_build_args: (!package.features.is_empty()).then(|| vec!["--all-features".into()]),
        ..FoundBench::default()
    })
}

pub(crate) fn build(job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
    build_as(job, true)
}

/// Builds a bench target, or else the benchmarks within a library.
pub(crate) fn build_as(job: &mut BuildJob<'_>, is_bench: bool) -> Result<Option<Program>, Error> {
    let Some(package) = package_of(job, is_bench)? else { return Ok(None) };
    let relinkable = job.wants_layouts.then(|| build_relinkable(job, &package).ok()).flatten();
    relinkable.map_or_else(|| run_cargo(job, &package, &["bench", "--no-run"], &[]), Ok).map(Some)
}

/// The targets that can hold benchmarks. Only libtest's can be in a library.
fn bench_targets(workspace: &Metadata) -> impl Iterator<Item = (&Package, &Target)> {
    workspace.packages.iter().flat_map(|package| {
        package
            .targets
            .iter()
            .filter(|own| own.is_bench() || own.is_lib())
            .map(move |t| (package, t))
    })
}

/// The package that has the target. Where several have, it is the one in the benchmark's folder.
fn package_of(job: &mut BuildJob<'_>, is_bench: bool) -> Result<Option<Package>, Error> {
    let workspace = cargo::metadata(&mut job.untimed)?;
    let folder = job.untimed.folder().canonicalize().unwrap_or_default();
    let is_here = |package: &&Package| {
        package.manifest_path.parent().is_some_and(|p| p.canonicalize().is_ok_and(|p| p == folder))
    };
    let is_it =
        |target: &Target| target.name == job.target_or_name() && target.is_bench() == is_bench;
    let owners = bench_targets(&workspace).filter(|(_, target)| is_it(target));
    let owners: Vec<&Package> = owners.map(|(package, _)| package).collect();
    let only = owners.first().filter(|_| owners.len() == 1);
    Ok(owners.iter().copied().find(is_here).or(only.copied()).cloned())
}

/// Builds in a folder of iron's own, keeping the object files and the command that links them.
fn build_relinkable(job: &mut BuildJob<'_>, package: &Package) -> Result<Program, Error> {
    let folder = job.build_dir.join("cargo");
    let record = folder.join(format!("{}.link", job.file_stem()));
    let (target_dir, print) = (text(&folder), format!("link-args={}", text(&record)));
    let action = ["rustc", "--profile=bench", "--target-dir", &target_dir];
    let program = run_cargo(job, package, &action, &["--", "-Csave-temps", "--print", &print])?;
    // rustc prints its linker's variables and words, each quoted much as a shell would have it.
    let words = shell_words::split(&fs::read_to_string(record).unwrap_or_default());
    let words = ["env".to_owned()].into_iter().chain(words.unwrap_or_default()).collect();
    Ok(Program { links: Link::replaying(words, job.untimed.folder()), ..program })
}

fn run_cargo(
    job: &mut BuildJob<'_>,
    package: &Package,
    action: &[&str],
    last: &[&str],
) -> Result<Program, Error> {
    let target = job.target_or_name().to_owned();
    // Its name alone is ambiguous where criterion itself depends on a release of the package.
    let is_bench = package.targets.iter().any(|own| own.is_bench() && own.name == target);
    let which = if is_bench { format!("--bench={target}") } else { "--lib".to_owned() };
    let selection = ["-p", &package.id.repr, &which, cargo::JSON_MESSAGES];
    let own = job.build_args.iter().map(String::as_str);
    let words = ["cargo"].iter().chain(action).chain(&selection).copied().chain(own);
    let outcome = job.untimed.require(words.chain(last.iter().copied()))?;
    let mut programs = cargo::programs(outcome.stdout.bytes());
    let built = programs.find(|program| program.is_test && program.name == target);
    let mut program = built.map(|built| Program::at(&built.file)).ok_or_else(|| {
        Error::Invalid(format!("cargo built no program for the benchmark target `{target}`"))
    })?;
    cargo_env::inherit(&mut program, package, outcome.stdout.bytes(), &mut job.untimed);
    Ok(program)
}
