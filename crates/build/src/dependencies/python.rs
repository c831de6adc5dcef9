//! Both sides run in one Python, whether that is a shared `.venv` or the system's. A checkout whose
//! requirements ask for other versions gets those in a folder of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use iron_process::{Error, Untimed};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::trees::Trees;

/// The lock files that are TOML, with a list of packages under `package` or `packages`.
const LOCK_FILES: [&str; 4] = ["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"];

/// The options in a requirements file that say where packages come from.
const INDEX_OPTIONS: [&str; 8] = [
    "-i",
    "--index-url",
    "--extra-index-url",
    "--no-index",
    "-f",
    "--find-links",
    "--trusted-host",
    "--pre",
];

/// What the files of one folder ask for, the most exact first.
#[derive(Debug, Default, PartialEq, Serialize)]
struct Declared {
    requirements: Vec<Requirement>,
    /// Arguments for pip.
    options: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Requirement {
    /// As pip reads it, such as `numpy==2.1.0`.
    text: String,
    file: String,
}

/// What `own_packages.py` prints.
#[derive(Deserialize)]
struct Answer {
    /// The folder that must be on the path.
    folder: Option<PathBuf>,
    refusal: Option<String>,
}

/// Installs for `python` in the checkout where `untimed` runs, below `build_dir`. It gives the
/// folder of the packages, if any are needed.
pub(crate) fn install_python_packages(
    python: &str,
    trees: &Trees,
    build_dir: &Path,
    untimed: &mut Untimed<'_>,
) -> Result<Option<PathBuf>, Error> {
    let folder = untimed.folder().canonicalize().unwrap_or_default();
    let inner = folder.strip_prefix(&trees.own).unwrap_or("".as_ref());
    let [own, working] = [&trees.own, &trees.working].map(|top| declared(top, inner));
    if own.requirements == working.requirements {
        return Ok(None);
    }
    let order = build_dir.join("packages.json");
    let wanted = json!({ "own": own, "working": working, "top": trees.own });
    iron_harness::write_support(&order, &wanted.to_string())?;
    let script = include_str!("own_packages.py");
    let words = [python, "-c", script, &order.to_string_lossy()].map(String::from);
    let outcome = untimed.require_as(python, words.into(), true)?;
    let last_line = outcome.stdout.bytes().trim_ascii().rsplit(|&byte| byte == b'\n').next();
    let answer: Answer = serde_json::from_slice(last_line.unwrap_or_default())
        .map_err(|cause| Error::Invalid(format!("cannot compare the requirements: {cause}")))?;
    answer.refusal.map_or(Ok(answer.folder), |refusal| Err(Error::Invalid(refusal)))
}

/// What is asked for in the folder `inner` of a tree, and in those above it.
fn declared(top: &Path, inner: &Path) -> Declared {
    let mut all = Declared::default();
    for folder in inner.ancestors() {
        for name in LOCK_FILES {
            all.add(&folder.join(name), locked(&read_toml(&top.join(folder).join(name))));
        }
        let pipfile = folder.join("Pipfile.lock");
        all.add(&pipfile, locked_by_pipenv(&fs::read(top.join(&pipfile)).unwrap_or_default()));
        let mut seen = BTreeSet::new();
        for file in requirements_files(top, folder) {
            all.add_requirements_file(top, &file, &mut seen);
        }
        let manifest = folder.join("pyproject.toml");
        all.add(&manifest, in_manifest(&read_toml(&top.join(&manifest))));
        for name in ["setup.cfg", "setup.py"] {
            let source = fs::read_to_string(top.join(folder).join(name)).unwrap_or_default();
            all.add(&folder.join(name), in_setup(&source));
        }
    }
    all
}

impl Declared {
    fn add(&mut self, file: &Path, texts: Vec<String>) {
        let file = || file.to_string_lossy().into_owned();
        self.requirements.extend(texts.into_iter().map(|text| Requirement { text, file: file() }));
    }

    fn add_requirements_file(&mut self, top: &Path, file: &Path, seen: &mut BTreeSet<PathBuf>) {
        let real = top.join(file).canonicalize().ok().filter(|real| seen.insert(real.clone()));
        let text = real.and_then(|real| fs::read_to_string(real).ok()).unwrap_or_default();
        let folder = file.parent().unwrap_or(file);
        for line in text.replace("\r", "").replace("\\\n", " ").lines() {
            let line = line.split(" #").next().unwrap_or(line).trim();
            let (flag, value) = line.split_once([' ', '=']).unwrap_or((line, ""));
            let beside = folder.join(value.trim());
            if ["-r", "--requirement", "-c", "--constraint"].contains(&flag) {
                self.add_requirements_file(top, &beside, seen);
            } else if INDEX_OPTIONS.contains(&flag) {
                let beside = top.join(beside);
                let value = if beside.exists() && !value.is_empty() {
                    &beside.to_string_lossy()
                } else {
                    value.trim()
                };
                self.options
                    .extend([flag, value].into_iter().filter(|w| !w.is_empty()).map(String::from));
            } else if !line.is_empty() && !line.starts_with(['#', '-']) {
                self.add(file, vec![line.split(" --").next().unwrap_or(line).trim().to_owned()]);
            }
        }
    }
}

/// Such as `requirements-dev.txt`, `constraints.txt` and `requirements/base.txt`.
fn requirements_files(top: &Path, folder: &Path) -> BTreeSet<PathBuf> {
    let within = |folder: PathBuf| {
        let entries = fs::read_dir(top.join(&folder)).into_iter().flatten().flatten();
        entries.map(move |entry| folder.join(entry.file_name()))
    };
    let is_named_so = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.contains("requirements") || name.starts_with("constraints")
    };
    let all = within(folder.into()).filter(is_named_so).chain(within(folder.join("requirements")));
    all.filter(|file| file.extension().is_some_and(|end| end == "txt" || end == "lock")).collect()
}

fn read_toml(file: &Path) -> toml::Value {
    let table = fs::read_to_string(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
    table.unwrap_or_default().into()
}

fn locked(lock: &toml::Value) -> Vec<String> {
    let packages = lock.get("package").or(lock.get("packages")).and_then(toml::Value::as_array);
    let requirement = |package: &toml::Value| {
        let text = |value: &toml::Value, key| Some(value.get(key)?.as_str()?.to_owned());
        let (name, source) = (text(package, "name")?, package.get("source").unwrap_or(package));
        // The project itself, and the others of its workspace, are each side's own code.
        let is_own = ["editable", "virtual", "directory"].iter().any(|k| source.get(k).is_some())
            || text(source, "type").as_deref() == Some("directory");
        let of_uv = || {
            let (url, commit) = source.get("git")?.as_str()?.split_once('#')?;
            Some((url.split('?').next()?.to_owned(), commit.to_owned()))
        };
        match of_uv().or(text(source, "url").zip(text(source, "resolved_reference"))) {
            _ if is_own => None,
            Some((url, commit)) => Some(format!("{name} @ git+{url}@{commit}")),
            None => Some(format!("{name}=={}", text(package, "version")?)),
        }
    };
    packages.into_iter().flatten().filter_map(requirement).collect()
}

fn locked_by_pipenv(lock: &[u8]) -> Vec<String> {
    let mut lock: BTreeMap<String, serde_json::Value> =
        serde_json::from_slice(lock).unwrap_or_default();
    lock.remove("_meta");
    let packages = lock.values().filter_map(|group| group.as_object()).flatten();
    packages.filter_map(|(name, it)| Some(format!("{name}{}", it["version"].as_str()?))).collect()
}

fn in_manifest(manifest: &toml::Value) -> Vec<String> {
    let of_project = |key| manifest.get("project")?.get(key);
    let groups = [of_project("optional-dependencies"), manifest.get("dependency-groups")];
    let groups = groups.into_iter().flatten().filter_map(toml::Value::as_table);
    let lists = of_project("dependencies").into_iter().chain(groups.flat_map(|all| all.values()));
    let texts = lists.filter_map(toml::Value::as_array).flatten().filter_map(toml::Value::as_str);
    texts.map(String::from).collect()
}

/// `setup.py` is a program, so only a list that is written out can be read.
fn in_setup(source: &str) -> Vec<String> {
    let list = r#"install_requires\s*=(?:\s*\[((?:"[^"]*"|'[^']*'|[^\]])*)\]|(.*(?:\n[ \t]+.*)*))"#;
    let quoted = Regex::new(r#""([^"]*)"|'([^']*)'"#).expect("it is valid");
    let Some(found) = Regex::new(list).expect("it is valid").captures(source) else {
        return Vec::new();
    };
    let of_program = found.get(1).into_iter().flat_map(|list| quoted.find_iter(list.as_str()));
    let of_program = of_program.map(|text| &text.as_str()[1..text.len() - 1]);
    let lines = found.get(2).into_iter().flat_map(|list| list.as_str().lines()).map(str::trim);
    of_program.chain(lines).filter(|text| !text.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_way_to_ask_for_a_version_is_read_with_the_lock_files_first() {
        let top = tempfile::tempdir().unwrap();
        let uv = "[[package]]\nname = 'a'\nversion = '1'\n\
                  [[package]]\nname = 'own'\nversion = '1'\nsource.editable = '.'\n\
                  [[package]]\nname = 'b'\nversion = '1'\nsource.git = 'file:///b?rev=x#abc'";
        for (name, text) in [
            ("uv.lock", uv),
            ("Pipfile.lock", r#"{"_meta": {}, "default": {"c": {"version": "==3"}}}"#),
            (
                "requirements.txt",
                "# a note\n--no-index\n-e .\n-r more.in\nd==4 \\\n --hash=x # why",
            ),
            ("more.in", "e<5\n-r requirements.txt"),
            ("pyproject.toml", "project.dependencies = ['f>=6']\ndependency-groups.dev = ['g']"),
            ("setup.cfg", "[options]\ninstall_requires =\n  h==8\nzip_safe = no"),
            ("setup.py", "setup(install_requires=['i[x]==9', \"j\"], name='k')"),
        ] {
            fs::write(top.path().join(name), text).unwrap();
        }
        let found = declared(top.path(), "benches".as_ref());
        let texts = Vec::from_iter(found.requirements.iter().map(|own| &*own.text)).join(", ");
        assert_eq!(
            texts,
            "a==1, b @ git+file:///b@abc, c==3, e<5, d==4, f>=6, g, h==8, i[x]==9, j"
        );
        assert_eq!(found.options, ["--no-index"]);
    }
}
