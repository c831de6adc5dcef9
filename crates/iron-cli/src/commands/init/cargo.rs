//! A Cargo workspace with criterion benchmarks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::{Found, slashed, table};
use crate::error::{Error, Result};

/// The JSON messages name the programs, so that the runs need no `cargo`.
const NO_RUN: &str = "--no-run --message-format=json-render-diagnostics";

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    req: String,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

/// A benchmark target that criterion drives.
struct Harness<'a> {
    package: &'a Package,
    target: &'a Target,
    folder: String,
    /// Before 0.5, criterion takes only whole seconds.
    is_old: bool,
}

pub(super) fn find(root: &Path) -> Result<Option<Found>> {
    if !root.join("Cargo.toml").exists() {
        return Ok(None);
    }
    let workspace = metadata(root).map_err(|error| error.about("cannot read the Cargo project"))?;
    let targets = workspace.packages.iter().flat_map(|package| {
        let benches = package.targets.iter().filter(|target| target.kind == ["bench"]);
        benches.map(move |target| (package, target))
    });
    let harnesses: Vec<_> = targets.clone().filter_map(|(p, t)| Harness::of(p, t, root)).collect();
    // One build is faster, and it does not name a target that the base may lack.
    let is_plain = harnesses.len() == targets.count()
        && harnesses.iter().all(|harness| harness.target.required_features.is_empty());
    let benches = harnesses.iter().map(|harness| {
        let is_unique =
            harnesses.iter().filter(|h| h.target.name == harness.target.name).count() == 1;
        harness.table(is_unique, is_plain)
    });
    Ok((!harnesses.is_empty()).then(|| Found {
        harness: "criterion",
        build: is_plain.then(|| format!("cargo bench --workspace --bench '*' {NO_RUN}")),
        share: None,
        benches: benches.collect(),
    }))
}

fn metadata(root: &Path) -> Result<Workspace> {
    let mut cargo = Command::new("cargo");
    let output =
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(root).output();
    let output = output.map_err(|cause| Error::from(cause).about("cannot start cargo"))?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| Error::new(String::from_utf8_lossy(&output.stderr).trim()))
}

impl<'a> Harness<'a> {
    fn of(package: &'a Package, target: &'a Target, root: &Path) -> Option<Self> {
        let criterion =
            package.dependencies.iter().find(|needed| needed.name.contains("criterion"))?;
        let source = fs::read(&target.src_path).ok()?;
        let folder = package.manifest_path.parent()?.canonicalize().ok()?;
        let version = criterion.req.trim_start_matches(|c: char| !c.is_ascii_digit());
        String::from_utf8_lossy(&source).to_lowercase().contains("criterion").then_some(Self {
            package,
            target,
            folder: slashed(folder.strip_prefix(root.canonicalize().ok()?).ok()?),
            is_old: ["0.2", "0.3", "0.4"].iter().any(|old| version.starts_with(old)),
        })
    }

    fn table(&self, is_unique: bool, is_built: bool) -> String {
        let (package, target) = (&self.package.name, &self.target.name);
        let name = if is_unique { target.clone() } else { format!("{package}/{target}") };
        let features =
            self.target.required_features.iter().map(|name| format!(" --features {name}"));
        let build = format!(
            "cargo bench -p {package} --bench {target}{} {NO_RUN}",
            features.collect::<String>()
        );
        let [warm, measure] = if self.is_old { ["1", "1"] } else { ["0.02", "0.05"] };
        let program = format!("{{artifact:{target}}} --bench");
        let command = format!(
            "{program} --noplot --warm-up-time {warm} --measurement-time {measure} --sample-size 10 \
             --nresamples 1001 {{filter}}"
        );
        let advice = "# From version 0.5, criterion takes times such as 0.05, which makes gating much faster.\n";
        table(&[
            ("name", &name),
            ("cwd", &self.folder),
            ("build", if is_built { "" } else { &build }),
            ("format", "criterion"),
            ("list", &format!("{program} --list")),
            ("command", &command),
        ]) + if self.is_old { advice } else { "" }
    }
}
