//! Gives each pair programs whose functions lie in other places, so that no verdict rests on one
//! lucky link.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use iron_envelope::Layout;
use iron_harness::Link;
use iron_schedule::{BySide, Side};
use tempfile::TempPath;

use iron_harness::Program;
use iron_process::Launcher;
use iron_process::Place;
use iron_process::Untimed;
use iron_schedule::Plan;
use iron_shell::fill_text;

/// Unless a number is asked for, each pair gets a new layout up to this many.
const MOST_LAYOUTS: usize = 64;

/// This many are linked however long that takes. The layout is the unit of the statistics, and
/// fewer could not show that a row is unchanged.
const FEWEST_LAYOUTS: usize = 14;

/// No more layouts are linked once those of a harness fill this much of the disk.
const MOST_BYTES: u64 = 1 << 30;

pub(crate) const FILE_PREFIX: &str = "iron-layout-";

/// A layout's file that is this old was left by an iron that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The layouts of one harness on both sides. Each is linked when a pair first needs it.
pub(crate) struct Layouts {
    sides: BySide<SideLinker>,
    /// For each layout, the files of each side.
    linked: Vec<BySide<Vec<TempPath>>>,
    /// How many there will be at most. It falls to the number linked once linking has to stop.
    limit: usize,
    /// How long linking may go on, unless a number was asked for.
    allowance: Option<Duration>,
    spent: Duration,
    bytes: u64,
}

struct SideLinker {
    link: Link,
    place: Place,
    /// That of the program, which may find its libraries by a path from there.
    folder: PathBuf,
}

/// What it takes to link one side.
pub(crate) struct Linkable<'a> {
    pub program: &'a Program,
    /// Where its build ran.
    pub place: &'a Place,
}

impl Layouts {
    /// Finds the best way to link that works on both sides, and links the first layout with it.
    pub(crate) fn start(
        sides: &BySide<Linkable<'_>>,
        count: Option<usize>,
        allowance: Duration,
        launchers: &mut BySide<&mut Launcher>,
        plan: &Plan,
    ) -> Option<Self> {
        let (old, new) = (&sides.baseline.program.links, &sides.candidate.program.links);
        // Only the best ways can be missing on one side, so the lists are matched from their ends.
        let ways: Vec<_> = old.iter().rev().zip(new.iter().rev()).collect();
        ways.into_iter().rev().filter(|(old, new)| old.style == new.style).find_map(
            |(baseline, candidate)| {
                let linker = |side: Side| {
                    let Linkable { program, place } = sides[side];
                    let link = BySide { baseline, candidate }[side].clone();
                    let folder =
                        Path::new(&program.words[0]).parent().unwrap_or(&link.folder).to_owned();
                    remove_abandoned(&folder);
                    SideLinker { place: place.in_folder(link.folder.clone()), link, folder }
                };
                let mut layouts = Self {
                    sides: BySide::from_fn(linker),
                    linked: Vec::new(),
                    limit: count.unwrap_or(MOST_LAYOUTS),
                    allowance: count.is_none().then_some(allowance),
                    spent: Duration::ZERO,
                    bytes: 0,
                };
                layouts.link_next(launchers, plan).map(|()| layouts)
            },
        )
    }

    pub(crate) fn layout(&self) -> Layout {
        self.sides.candidate.link.style.layout()
    }

    pub(crate) fn shortfall(&self) -> Option<&'static str> {
        self.sides.candidate.link.style.shortfall()
    }

    /// Pair `i` of every case runs layout `i` modulo this.
    pub(crate) fn count(&self) -> usize {
        self.limit
    }

    /// The programs of a case's pair with this number. Where a side has several, they are twins.
    pub(crate) fn of_pair(
        &mut self,
        number: usize,
        launchers: &mut BySide<&mut Launcher>,
        plan: &Plan,
    ) -> BySide<Vec<PathBuf>> {
        while self.linked.len() <= number && self.linked.len() < self.limit {
            let is_spent = self.allowance.is_some_and(|allowance| {
                self.linked.len() >= FEWEST_LAYOUTS
                    && (self.spent > allowance || self.bytes > MOST_BYTES)
            });
            if is_spent || self.link_next(launchers, plan).is_none() {
                self.limit = self.linked.len();
            }
        }
        let files = &self.linked[number % self.limit];
        BySide::from_fn(|side| files[side].iter().map(|file| file.to_path_buf()).collect())
    }

    /// Links both sides at once. Nothing is timed meanwhile.
    fn link_next(&mut self, launchers: &mut BySide<&mut Launcher>, plan: &Plan) -> Option<()> {
        // The same seed gives the same code the same layout, and then layout adds no noise at all.
        let (began, seed) = (Instant::now(), fastrand::u32(1..1 << 31));
        let BySide { baseline: one, candidate: other } = launchers;
        let (baseline, candidate) = std::thread::scope(|scope| {
            let baseline = scope.spawn(|| self.sides.baseline.link(seed, one, plan));
            let candidate = self.sides.candidate.link(seed, other, plan);
            (baseline.join().expect("linking does not panic"), candidate)
        });
        let files = BySide { baseline: baseline?, candidate: candidate? };
        let sizes = files.iter().flatten().filter_map(|file| file.metadata().ok());
        self.bytes += sizes.map(|file| file.len()).sum::<u64>();
        self.spent += began.elapsed();
        self.linked.push(files);
        Some(())
    }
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
