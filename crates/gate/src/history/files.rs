//! A history from files.

use std::io;
use std::path::Path;

use iron_config::Config;
use iron_envelope::{Caveat, CaveatKind};
use iron_history::{History, Revision, Timeline};
use iron_readers::Reader;
use iron_verdict::Options;

use super::timeline::conclude;
use super::{Error, data_js};

const STDIN: &str = "-";

/// The history in these files, oldest first. A result file, or a folder of runs, is one point.
/// A `data.js` of github-action-benchmark holds many. The path `-` stands for stdin.
pub fn from_files(
    paths: &[impl AsRef<Path>],
    reader: &Reader,
    config: Option<&Config>,
    options: &Options,
) -> Result<History, Error> {
    let mut timeline = Timeline::new(options);
    let (mut names, mut previous_time) = (Vec::new(), None);
    for path in paths.iter().map(AsRef::as_ref) {
        let name: &String =
            names.push_mut(if path == STDIN { "stdin".into() } else { path.display().to_string() });
        let bytes = if path == STDIN {
            Some(iron_readers::load_stream(io::stdin(), name)?)
        } else {
            (path.exists() && !path.is_dir()).then(|| iron_readers::load_bytes(path)).transpose()?
        };
        let mut snapshot = match bytes {
            Some(bytes) if data_js::read(&bytes, name, &mut timeline)? => continue,
            Some(bytes) => reader.read_bytes(&bytes, name)?,
            None => reader.read_path(path)?,
        };
        config.inspect(|config| config.apply_tolerance(&mut snapshot));
        if snapshot.timestamp.is_some_and(|time| Some(time) < previous_time) {
            let message = "some files were measured before the one that precedes them; iron keeps \
                           the order that was given, so check that it is oldest first";
            timeline.warn(Caveat::new(CaveatKind::Context, message));
        }
        previous_time = snapshot.timestamp.or(previous_time);
        for unread in snapshot.caveats.iter().filter(|c| c.kind == CaveatKind::UnreadInput) {
            timeline.warn(Caveat::new(unread.kind, format!("{name}: {}", unread.message)));
        }
        let mut revision = Revision::default();
        (revision.commit, revision.file) = (snapshot.git_sha.clone(), Some(name.clone()));
        revision.date = snapshot.timestamp;
        timeline.add_snapshot(revision, &snapshot);
    }
    let source = match &names[..] {
        [first, _, .., last] => format!("{} files, from {first} to {last}", names.len()),
        [] => "an empty list of files".to_owned(),
        few => few.join(" and "),
    };
    conclude(timeline, source, options)
}
