//! What the harnesses that run in a project's Python share.

use std::path::{Path, PathBuf};
use std::{env, fs};

use iron_process::{Error, Place};

use crate::build_job::BuildJob;
use crate::program::{Program, text, write_support};
use crate::shared::search::{files, slashed};

pub(crate) const MANIFESTS: [&str; 5] =
    ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"];

/// setuptools-scm writes this into the version file that it makes, which a checkout then lacks.
const GENERATED_MARK: &str = "track in version control";

const VIRTUAL_ENVIRONMENTS: [&str; 2] = [".venv", "venv"];

/// The Python of the virtual environment in the place's folder or in `root`, or else the one that
/// `pytest` would start there.
pub fn project_python(place: &Place, root: &Path) -> String {
    let inner = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let own = environments([&place.folder, root])
        .map(|environment| environment.join(inner))
        .find(|python| python.exists());
    own.or_else(|| python_of_pytest(place)).map_or("python3".to_owned(), |python| text(&python))
}

fn python_of_pytest(place: &Place) -> Option<PathBuf> {
    let script = place.launch(vec!["pytest".into()], None).program().ok()?;
    let script = fs::read_to_string(place.folder.join(script)).ok()?;
    let python = Path::new(script.lines().next()?.strip_prefix("#!")?.split_whitespace().next()?);
    let is_python = python.file_name()?.to_string_lossy().starts_with("py");
    (is_python && python.exists()).then(|| python.into())
}

fn environments(folders: [&Path; 2]) -> impl Iterator<Item = PathBuf> {
    folders.into_iter().flat_map(|folder| VIRTUAL_ENVIRONMENTS.map(|name| folder.join(name)))
}

/// The folder of the project that a file belongs to. Both are from `root`.
pub(crate) fn project_of<'a>(root: &Path, file: &'a Path) -> &'a Path {
    let is_project =
        |folder: &&Path| MANIFESTS.iter().any(|own| root.join(folder).join(own).exists());
    file.ancestors().skip(1).find(is_project).unwrap_or("".as_ref())
}

/// What a checkout needs of the working tree: the project's environment, and its generated files.
pub(crate) fn shared(root: &Path, project: &Path) -> Vec<String> {
    let environment =
        environments([project, "".as_ref()]).find(|folder| root.join(folder).is_dir());
    let versions = files(root, |name| name.ends_with(".py") && name.contains("version"));
    let generated =
        versions.filter(|(_, source)| source.contains(GENERATED_MARK)).map(|(path, _)| path);
    environment.into_iter().chain(generated).map(|path| slashed(&path)).collect()
}

/// The project's Python, running this module.
pub(crate) fn program(job: &mut BuildJob<'_>, module: &str) -> Result<Program, Error> {
    let python = project_python(job.untimed.place, job.root);
    // A version manager's stand-in for Python can take longer to start than Python does.
    let found = job.untimed.require([&python, "-c", "import sys; print(sys.executable)"])?;
    let python = iron_readers::plain::text(found.stdout.bytes()).trim().to_owned();
    let mut program = Program::at(python.as_ref());
    program.words.extend(["-m".into(), module.into()]);
    // A benchmark that starts `python` must get the same one, as in an activated environment.
    let programs = Path::new(&python).parent().unwrap_or("".as_ref());
    if let Some(environment) = programs.parent().filter(|it| it.join("pyvenv.cfg").exists()) {
        program.inherited.insert("VIRTUAL_ENV".into(), environment.into());
        program.search_first("PATH", vec![programs.into()], &job.untimed);
    }
    Ok(program)
}

/// Lets a program import these modules of iron's, which are given with their source and can be workers.
pub(crate) fn equip(
    program: &mut Program,
    job: &mut BuildJob<'_>,
    modules: &[(&str, &str)],
) -> Result<(), Error> {
    let plugins = job.kit.join("python");
    for (name, source) in modules.iter().chain(&[("iron_worker", include_str!("iron_worker.py"))]) {
        write_support(&plugins.join(format!("{name}.py")), source)?;
    }
    // Each side must import its own code, and not a copy that is installed.
    let source = job.untimed.folder().join("src").is_dir().then(|| PathBuf::from("src"));
    let given = job.untimed.variable("PYTHONPATH").map(env::split_paths);
    let paths = source.into_iter().chain(given.into_iter().flatten()).chain([plugins]);
    let paths = env::join_paths(paths).map_err(|cause| Error::Invalid(cause.to_string()))?;
    program.env.push(("PYTHONPATH", paths));
    // Every run would compile pytest's plugins anew, so the bytecode goes outside the tree.
    if job.untimed.variable("PYTHONDONTWRITEBYTECODE").is_some() {
        program.env.push(("PYTHONDONTWRITEBYTECODE", "".into()));
        program.env.push(("PYTHONPYCACHEPREFIX", job.kit.join("bytecode").into()));
    }
    (program.has_cpu_clock, program.has_sliced_clock) = (true, true);
    program.has_worker = job.is_live && !job.has_own_command && cfg!(target_os = "linux");
    Ok(())
}
