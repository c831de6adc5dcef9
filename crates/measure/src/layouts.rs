//! Gives pairs programs whose functions lie in other places, so that no verdict rests on one lucky link.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use iron_envelope::Layout;
use iron_harness::{Link, Style};
use iron_process::{Launcher, Place, Untimed};
use iron_schedule::{BySide, Cluster, Plan, Side};
use iron_shell::fill_text;
use tempfile::TempPath;

use crate::built::BuiltWorkload;

/// Unless a number is asked for, there are no more layouts than this, nor than fill this much of the
/// disk, though there may always be the fewest.
const MOST_LAYOUTS: usize = 64;
const MOST_BYTES: u64 = 1 << 30;
pub(crate) const FEWEST_LAYOUTS: usize = 14;

pub(crate) const FILE_PREFIX: &str = "iron-layout-";

/// A layout's file that is this old was left by an iron that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The programs of one layout. Where a side has several, they are twins.
pub(crate) type Files = BySide<Vec<TempPath>>;

/// The layouts of one harness on both sides. Each is linked when a pair first needs it.
pub(crate) struct Layouts {
    sides: BySide<SideLinker>,
    first: Files,
    /// There are no files where the link failed.
    later: Vec<OnceLock<Option<Files>>>,
}

/// What starts the linkers of both sides.
pub(crate) struct Linkers<'a> {
    pub plan: &'a Plan,
    pub launchers: BySide<&'a mut Launcher>,
}

struct SideLinker {
    link: Link,
    place: Place,
    /// That of the program, which may find its libraries by a path from there.
    folder: PathBuf,
}

impl Layouts {
    /// Finds the best way to link that works on both sides, and links the first layout with it.
    pub(crate) fn start(
        built: BySide<&BuiltWorkload<'_>>,
        wanted: Option<usize>,
        linkers: &mut Linkers<'_>,
    ) -> Option<Self> {
        let programs =
            BySide { baseline: built.baseline.program?, candidate: built.candidate.program? };
        // Only the best ways can be missing on one side, so the lists are matched from their ends.
        let (old, new) = (&programs.baseline.links, &programs.candidate.links);
        let ways = Vec::from_iter(old.iter().rev().zip(new.iter().rev()));
        let mut ways = ways.into_iter().rev().filter(|(old, new)| old.style == new.style);
        ways.find_map(|(baseline, candidate)| {
            let sides = BySide::from_fn(|side: Side| {
                let (link, own) = (BySide { baseline, candidate }[side].clone(), built[side]);
                let folder = Path::new(&programs[side].words[0]).parent();
                let folder = folder.unwrap_or(&link.folder).to_owned();
                remove_abandoned(&folder);
                let place = own.build.site.build_place_of(own.workload, &own.build.recipe.env);
                SideLinker { place: place.in_folder(link.folder.clone()), link, folder }
            });
            let first = link_both(&sides, linkers)?;
            let sizes = first.iter().flatten().filter_map(|file| file.metadata().ok());
            let fitting = MOST_BYTES / sizes.map(|file| file.len()).sum::<u64>().max(1);
            let usual = (fitting as usize).clamp(FEWEST_LAYOUTS, MOST_LAYOUTS);
            let count = wanted.unwrap_or(usual).min(usize::from(u16::MAX));
            Some(Self { sides, first, later: (1..count).map(|_| OnceLock::new()).collect() })
        })
    }

    pub(crate) fn style(&self) -> Style {
        self.sides.candidate.link.style
    }

    /// The layout of a cluster: its kind, its number and its programs.
    pub(crate) fn of(
        &self,
        cluster: Cluster,
        linkers: &mut Linkers<'_>,
    ) -> (Layout, usize, &Files) {
        let number = cluster % (self.later.len() + 1);
        let mut link = |at: usize| self.later[at].get_or_init(|| link_both(&self.sides, linkers));
        let later = number.checked_sub(1).and_then(|at| Some((number, link(at).as_ref()?)));
        let (number, files) = later.unwrap_or((0, &self.first));
        (self.style().layout(), number, files)
    }
}

fn link_both(sides: &BySide<SideLinker>, linkers: &mut Linkers<'_>) -> Option<Files> {
    // The same seed gives the same code the same layout, and then layout adds no noise at all.
    let (plan, seed) = (linkers.plan, fastrand::u32(1..1 << 31));
    let BySide { baseline: one, candidate: other } = &mut linkers.launchers;
    let (baseline, candidate) = std::thread::scope(|scope| {
        let baseline = scope.spawn(|| sides.baseline.link(seed, one, plan));
        let candidate = sides.candidate.link(seed, other, plan);
        (baseline.join().expect("linking does not panic"), candidate)
    });
    Some(BySide { baseline: baseline?, candidate: candidate? })
}

impl SideLinker {
    fn link(&self, seed: u32, launcher: &mut Launcher, plan: &Plan) -> Option<Vec<TempPath>> {
        let new_file = || {
            let file = tempfile::Builder::new().prefix(FILE_PREFIX).tempfile_in(&self.folder);
            file.ok().map(tempfile::NamedTempFile::into_temp_path)
        };
        let mut untimed = Untimed { launcher, stop: &plan.stop, place: &self.place, timeout: None };
        let link_twin = |twin: u32| {
            let (output, script) = (new_file()?, new_file()?);
            fs::write(&script, self.link.style.script(seed, twin)).ok()?;
            // A linker keeps the permissions of a file that is there, and those forbid running it.
            fs::remove_file(&output).ok()?;
            let value = |name: &str| match name {
                "output" => Some(output.to_string_lossy().into_owned()),
                "script" => Some(script.to_string_lossy().into_owned()),
                "seed" => Some(seed.to_string()),
                _ => None,
            };
            let words: Vec<String> = self.link.words.iter().map(|w| fill_text(w, value)).collect();
            untimed.require(words.iter().map(String::as_str)).ok()?;
            Some(output)
        };
        (0..self.link.style.twins()).map(link_twin).collect()
    }
}

fn remove_abandoned(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_layout = file.file_name().to_string_lossy().starts_with(FILE_PREFIX);
        if is_layout && age().is_some_and(|age| age > ABANDONED_AFTER) {
            _ = fs::remove_file(file.path());
        }
    }
}
