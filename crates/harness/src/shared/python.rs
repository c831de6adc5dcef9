//! Finds a project's Python.

use std::fs;
use std::path::{Path, PathBuf};

use iron_process::Place;

use crate::program::text;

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

pub(crate) fn environments(folders: [&Path; 2]) -> impl Iterator<Item = PathBuf> {
    folders.into_iter().flat_map(|folder| VIRTUAL_ENVIRONMENTS.map(|name| folder.join(name)))
}
