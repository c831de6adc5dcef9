//! Gives pairs programs whose functions lie in other places, so that no verdict rests on one lucky link.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use iron_envelope::{Caveat, CaveatKind, Layout};
use iron_harness::Link;
use iron_process::{Launcher, Place, Untimed};
use iron_schedule::{BySide, Cluster, Plan, Side};
use iron_shell::fill_text;
use tempfile::TempPath;

use crate::lane::Lane;
use crate::planned::PlannedWorkload;

/// Unless a number is asked for, there are no more layouts than this, nor than fill this much of the
/// disk, though there may always be the fewest.
const MOST_LAYOUTS: usize = 64;
const MOST_BYTES: u64 = 1 << 30;
pub(crate) const FEWEST_LAYOUTS: usize = 14;

pub(crate) const FILE_PREFIX: &str = "iron-layout-";

/// A layout's file that is this old was left by an iron that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

const AS_BUILT: &str = "was measured as it was built, so a change may be the luck of its layout; \
                        iron can link Rust, Go and CMake 3.21 projects anew on Linux, given a C compiler";

/// The programs of one layout. Where a side has several, they are twins.
pub(crate) type Files = BySide<Vec<TempPath>>;

/// The layouts of one harness on both sides. Each is linked when a pair first needs it.
pub(crate) struct Layouts {
    sides: BySide<SideLinker>,
    first: Files,
    /// There are no files where the link failed.
    later: Vec<OnceLock<Option<Files>>>,
}

struct SideLinker {
    link: Link,
    place: Place,
    /// That of the program, which may find its libraries by a path from there.
    folder: PathBuf,
}

impl PlannedWorkload<'_> {
    /// The layout of a cluster: its kind, its number and its programs.
    pub(crate) fn layout_of(
        &self,
        cluster: Cluster,
        lane: &mut Lane<'_>,
    ) -> Option<(Layout, usize, &Files)> {
        let began = Instant::now();
        let layouts = self.layouts.get_or_init(|| Layouts::start(self, lane)).as_ref();
        let found = layouts.map(|layouts| {
            let number = cluster % (layouts.later.len() + 1);
            let mut link =
                |at: usize| layouts.later[at].get_or_init(|| link_both(&layouts.sides, lane));
            let later = number.checked_sub(1).and_then(|at| Some((number, link(at).as_ref()?)));
            let (number, files) = later.unwrap_or((0, &layouts.first));
            (layouts.sides.candidate.link.style.layout(), number, files)
        });
        lane.preparing += began.elapsed();
        found
    }

    /// Where its layouts fall short, once it has had a pair.
    pub(crate) fn layout_caveat(&self) -> Option<Caveat> {
        let message = match self.layouts.get()? {
            Some(layouts) => layouts.sides.candidate.link.style.shortfall()?.to_owned(),
            None if self.wants_layouts() => format!("{} {AS_BUILT}", self.workload.label),
            None => return None,
        };
        Some(Caveat::new(CaveatKind::Layout, message))
    }

    fn wants_layouts(&self) -> bool {
        self.workload.harness().is_some_and(|harness| harness.traits().is_compiled)
            && self.layouts_wanted != Some(0)
            && self.built().filter(|built| built.program.is_some()).count() == 2
    }

    /// How many links each layout takes on each side.
    pub(crate) fn twins(&self) -> u32 {
        let link = self.built().find_map(|built| built.program?.links.first());
        link.filter(|_| self.wants_layouts()).map_or(1, |link| link.style.twins())
    }
}

impl Layouts {
    /// Finds the best way to link that works on both sides, and links the first layout with it.
    fn start(planned: &PlannedWorkload<'_>, lane: &mut Lane<'_>) -> Option<Self> {
        let [baseline, candidate] = Vec::from_iter(planned.built())[..] else { return None };
        let built = BySide { baseline, candidate };
        let programs = BySide { baseline: baseline.program?, candidate: candidate.program? };
        if !planned.wants_layouts() || !cfg!(target_os = "linux") {
            return None;
        }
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
            let first = link_both(&sides, lane)?;
            let sizes = first.iter().flatten().filter_map(|file| file.metadata().ok());
            let fitting = MOST_BYTES / sizes.map(|file| file.len()).sum::<u64>().max(1);
            let usual = (fitting as usize).clamp(FEWEST_LAYOUTS, MOST_LAYOUTS);
            let count = planned.layouts_wanted.unwrap_or(usual).min(usize::from(u16::MAX));
            Some(Self { sides, first, later: (1..count).map(|_| OnceLock::new()).collect() })
        })
    }
}

fn link_both(sides: &BySide<SideLinker>, lane: &mut Lane<'_>) -> Option<Files> {
    // The same seed gives the same code the same layout, and then layout adds no noise at all.
    let (plan, seed) = (lane.plan, fastrand::u32(1..1 << 31));
    let BySide { baseline: one, candidate: other } = lane.launchers();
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
