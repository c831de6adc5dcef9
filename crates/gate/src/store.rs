//! Writes snapshots and baselines.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use iron_analysis::findings;
use iron_baseline::chip_slug;
use iron_envelope::{Envelope, write_atomically, write_under_free_name};
use iron_verdict::{Options, compare};

use crate::error::{Error, short};

/// Writes `text`, the snapshot's JSON, to a new file in the project's `.iron-snapshots`, which
/// ignores itself in git. Snapshots that are taken at once each get a file of their own.
pub(crate) fn save_snapshot(
    root: &Path,
    snapshot: &Envelope,
    text: &str,
) -> Result<PathBuf, Error> {
    let folder = root.join(".iron-snapshots");
    write_atomically(&folder.join(".gitignore"), b"*\n")?;
    let parts = [
        snapshot.timestamp.map(|time| time.strftime("%Y%m%d-%H%M%S").to_string()),
        snapshot.git_sha.as_deref().map(|commit| short(commit).to_owned()),
        snapshot.device.clone(),
    ];
    let name = chip_slug(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "));
    let name = if name.is_empty() { "snapshot" } else { &name[..name.floor_char_boundary(120)] };
    let paths = (1..).map(|number| match number {
        1 => folder.join(format!("{name}.json")),
        _ => folder.join(format!("{name}-{number}.json")),
    });
    Ok(write_under_free_name(paths, text.as_bytes())?)
}

/// Gives a new baseline the noise floors of the old one, for each metric whose work is unchanged.
pub(crate) fn keep_floors(old: &Envelope, new: &mut Envelope) {
    for row in compare(old, new, &Options::default()).metrics {
        let ([Some(from), Some(to)], Some(_)) = (row.positions, row.basis) else { continue };
        let floor = old.results[from as usize].metric(&row.name).and_then(|metric| metric.noise);
        let mut metrics = new.results[to as usize].metrics.iter_mut();
        if let Some(metric) = metrics.find(|metric| metric.name == row.name) {
            metric.noise = metric.noise.or(floor);
        }
    }
}

/// Rewrites a baseline's entry in the README beside it. It gives the cause where that cannot be read.
pub(crate) fn update_index(
    path: &Path,
    baseline: &Envelope,
    options: &Options,
) -> Result<Option<String>, Error> {
    let index = path.with_file_name("README.md");
    let readme = match fs::read_to_string(&index) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
        Err(cause) => return Ok(Some(format!("{} is left as it is: {cause}", index.display()))),
        Ok(readme) => readme,
    };
    let slug = path.file_stem().unwrap_or_default().to_string_lossy();
    let readme = iron_render::baseline_index(&readme, &slug, &findings(baseline, options));
    write_atomically(&index, readme.as_bytes())?;
    Ok(None)
}

/// A baseline and the README are read, changed and written back, so irons that do this at once take
/// turns. Locking the folder itself leaves no file for git to see. Where the system cannot lock a
/// folder, the baseline is written all the same.
pub(crate) fn lock_folder_of(path: &Path) -> Option<File> {
    let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
    let file = fs::create_dir_all(&folder).and_then(|()| File::open(&folder)).ok()?;
    file.lock().ok().map(|()| file)
}
