//! Tells from a benchmark's commands which Python it runs, and whether that obeys `PYTHONPATH`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use iron_config::Workload;
use iron_harness::project_python;
use iron_process::Place;

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// These find the project's environment by themselves.
const PROJECT_TOOLS: [&str; 6] = ["uv", "poetry", "pdm", "hatch", "pipenv", "pixi"];

/// How much of a script is read.
const LONGEST_SCRIPT: u64 = 64 * 1024;

#[derive(Debug, PartialEq)]
pub(super) struct PythonUse {
    /// There are several where the commands do not show which one runs.
    pub interpreters: Vec<String>,
    /// Otherwise only the project's files suggest that the benchmark runs Python.
    pub is_certain: bool,
    /// The folders that come first, where the command sets or ignores `PYTHONPATH` itself.
    pub fixed_path: Option<Vec<PathBuf>>,
}

impl PythonUse {
    /// None where nothing suggests Python. `shared` are paths from `root`.
    pub(super) fn of(
        workload: &Workload,
        place: &Place,
        root: &Path,
        shared: &[PathBuf],
    ) -> Option<Self> {
        let is_pytest = workload.harness().is_some_and(|harness| harness.traits().is_python);
        if workload.harness().is_some() && !is_pytest {
            return None;
        }
        let words = words_of(workload, place);
        let mut interpreters: Vec<String> =
            words.iter().filter_map(|word| python_behind(word, place)).collect();
        let is_certain = is_pytest
            || !interpreters.is_empty()
            || words.iter().any(|w| is_python(w) || w.ends_with(".py"));
        let has_manifest = [&place.folder, root]
            .iter()
            .any(|folder| MANIFESTS.iter().any(|name| folder.join(name).exists()));
        if is_pytest && words.is_empty() {
            interpreters.push(project_python(place, root));
        }
        if interpreters.is_empty()
            || words.iter().any(|word| PROJECT_TOOLS.contains(&word.as_str()))
        {
            let nearby =
                [&place.folder, root].into_iter().flat_map(fs::read_dir).flatten().flatten();
            let folders =
                nearby.map(|entry| entry.path()).chain(shared.iter().map(|path| root.join(path)));
            let environments = folders.filter(|folder| folder.join("pyvenv.cfg").exists());
            interpreters
                .extend(environments.map(|folder| python_of(&folder)).chain(["python3".into()]));
        }
        // A path such as `venv/bin/python`, or an activated environment, says more than a bare name.
        if interpreters.iter().any(|python| is_environment(python)) {
            interpreters.retain(|python| is_environment(python));
        }
        interpreters.sort();
        interpreters.dedup();
        (is_certain || has_manifest).then(|| Self {
            interpreters,
            is_certain,
            fixed_path: fixed_path(&words, &place.folder),
        })
    }
}

/// The words of the benchmark's commands, and those of the shell scripts that they name.
fn words_of(workload: &Workload, place: &Place) -> Vec<String> {
    let split = |text: &str| -> Vec<String> {
        let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words =
            code.flat_map(|line| line.split(|c: char| c.is_whitespace() || ";&|()".contains(c)));
        words.map(|word| word.replace(['"', '\''], "")).filter(|word| !word.is_empty()).collect()
    };
    let commands = [Some(&*workload.command), workload.bench.serve.as_deref()];
    let own: Vec<String> =
        commands.into_iter().flatten().flat_map(|text| split(&workload.fill(text))).collect();
    let scripts = own.iter().filter(|word| word.ends_with(".sh"));
    let inner: Vec<String> = scripts
        .filter_map(|name| start_of(&place.folder.join(name)))
        .flat_map(|text| split(&text))
        .collect();
    [own, inner].concat()
}

fn is_python(word: &str) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".exe").trim_end_matches(|c| "0123456789.".contains(c)) == "python"
}

pub(super) fn is_environment(python: &str) -> bool {
    Path::new(python).ancestors().nth(2).is_some_and(|folder| folder.join("pyvenv.cfg").exists())
}

fn python_of(environment: &Path) -> String {
    let inner = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    environment.join(inner).to_string_lossy().into_owned()
}

/// The Python that a word is, or activates, or that runs the script which it names.
fn python_behind(word: &str, place: &Place) -> Option<String> {
    let search = place.variables().get(OsStr::new("PATH")).cloned().unwrap_or_default();
    let on_path = std::env::split_paths(&search)
        .filter(|_| !word.contains('/'))
        .map(|folder| folder.join(word));
    // After a `cd`, a path may first lead back up.
    let here = [word, word.trim_start_matches("../")].map(|path| place.folder.join(path));
    let file = on_path.chain(here).find(|file| file.is_file())?;
    if is_python(word) {
        return Some(file.to_string_lossy().into_owned());
    } else if file.ends_with("bin/activate") {
        return Some(python_of(file.ancestors().nth(2)?));
    }
    let script = start_of(&file).filter(|_| !word.ends_with(".py"))?;
    script
        .lines()
        .next()?
        .strip_prefix("#!")?
        .split_whitespace()
        .find(|word| is_python(word))
        .map(String::from)
}

fn start_of(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(file).ok()?.take(LONGEST_SCRIPT).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start).into_owned())
}

fn fixed_path(words: &[String], folder: &Path) -> Option<Vec<PathBuf>> {
    let has_flag = |flag: &str| words.windows(2).any(|two| is_python(&two[0]) && two[1] == flag);
    if has_flag("-I") {
        return Some(Vec::new());
    }
    let assigned = words.iter().find_map(|word| word.strip_prefix("PYTHONPATH="));
    let assigned = assigned.filter(|value| !value.contains("PYTHONPATH"));
    let value =
        has_flag("-E").then_some("").or(assigned)?.replace("${PWD}", ".").replace("$PWD", ".");
    // Python looks first in the script's own folder, or with no script in the current one.
    let script = words.iter().find(|word| word.ends_with(".py")).map(Path::new);
    let first = script.and_then(Path::parent).unwrap_or("".as_ref()).to_owned();
    let stated = std::env::split_paths(&value).filter(|_| !value.is_empty());
    Some([first].into_iter().chain(stated).map(|path| folder.join(path)).collect())
}
