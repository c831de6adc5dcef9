//! Resumes a schedule from a folder, and keeps each new pair there as soon as it has ended.

use std::fs;
use std::time::{Duration, Instant};

use iron_envelope::{Envelope, Pairing};
use iron_schedule::{BySide, Event, Group, Pair, Progress, Schedule, method, unfold};

use super::folder::Folder;
use super::manifest::{Manifest, other_machine};
use crate::error::Error;
use crate::project::Project;
use crate::request::Keep;

/// Writing both sides takes longer with every pair. So it is put off until this many times as long as
/// it last took has gone by, which keeps the cost of saving in proportion to that of measuring.
const PATIENCE: u32 = 50;

pub(crate) struct SavedPairs {
    folder: Folder,
    manifest: Manifest,
    /// The two sides as they were found, if the journal had no more.
    found: Option<BySide<Envelope>>,
    /// The pairs that were found, until the schedule takes them.
    earlier: Vec<Pair>,
    /// How many of the schedule's pairs were found, and how many are on disk by now.
    resumed: usize,
    saved: usize,
    last_write: Option<Checkpoint>,
    has_warned: bool,
}

/// One writing of both sides.
struct Checkpoint {
    pairs: usize,
    ended: Instant,
    took: Duration,
}

impl SavedPairs {
    /// Refuses to replace pairs, and to add to those of other commands, files or variables, or of
    /// another machine than the one that `here` describes.
    pub(crate) fn open(
        keep: Keep<'_>,
        project: &Project<'_>,
        here: &Envelope,
        progress: &mut Progress<'_>,
    ) -> Result<Self, Error> {
        let (Keep::Afresh(path) | Keep::Resumed(path)) = keep;
        if project.config.is_project() {
            return Err(Error::Request("only the pairs of two commands can be kept and resumed"));
        }
        if matches!(keep, Keep::Afresh(_)) {
            // A folder that cannot be written is reported with the first pair.
            _ = fs::create_dir_all(path);
        }
        let (folder, manifest) = (Folder::lock(path)?, Manifest::of(&project.config, path));
        let (found, earlier, resumed, saved, last_write, has_warned) = Default::default();
        let mut own =
            Self { folder, manifest, found, earlier, resumed, saved, last_write, has_warned };
        match keep {
            Keep::Afresh(_) if own.folder.has_pairs() => {
                return Err(Error::FolderHasPairs(path.into()));
            }
            Keep::Afresh(_) => _ = own.folder.write_manifest(&own.manifest),
            Keep::Resumed(_) => own.load(here)?,
        }
        let pairs = own.earlier.len();
        if let Some(runs) = project.settings.plan.runs.filter(|&runs| runs < pairs) {
            let reason = format!("it has {pairs} pairs already, and --runs {runs} is the total");
            return Err(own.folder.refusal(reason));
        }
        if pairs > 0 {
            progress(Event::Preparing(&format!("resuming after pair {pairs}")));
        }
        Ok(own)
    }

    /// Has the new pairs timed as the saved ones were.
    pub(crate) fn keep_method(&self, groups: &mut [Group]) {
        for (group, last) in groups.iter_mut().zip(self.earlier.last()) {
            group.quietest = method(last.method.clock, last.method.mode);
        }
    }

    pub(crate) fn resume(&mut self, schedule: &mut Schedule<'_>) {
        schedule.resume(self.manifest.pairing.clone(), std::mem::take(&mut self.earlier));
        (self.resumed, self.saved) = (schedule.pairs().len(), schedule.pairs().len());
    }

    /// Saves the schedule's new pairs. A failure is only reported, since the verdicts need no disk.
    pub(crate) fn add(
        &mut self,
        schedule: &Schedule<'_>,
        sides: impl FnOnce() -> BySide<Envelope>,
        progress: &mut Progress<'_>,
    ) {
        let new = &schedule.pairs()[std::mem::replace(&mut self.saved, schedule.pairs().len())..];
        let outcome = match (&self.last_write, &self.manifest.pairing) {
            _ if new.is_empty() => Ok(()),
            (Some(last), Some(id)) if last.ended.elapsed() < last.took * PATIENCE => {
                let append = |pair| self.folder.append(pair, id, last.pairs);
                new.iter().try_for_each(append).map_err(|error| error.to_string())
            }
            _ => self.write(sides),
        };
        self.report(outcome, progress);
    }

    /// Saves the final sides and gives them, or gives the saved ones where no pair was added.
    pub(crate) fn finish(
        mut self,
        schedule: &Schedule<'_>,
        sides: BySide<Envelope>,
        progress: &mut Progress<'_>,
    ) -> BySide<Envelope> {
        if let Some(mut found) =
            self.found.take().filter(|_| schedule.pairs().len() == self.resumed)
        {
            progress(Event::Preparing(match found.iter().any(Envelope::has_failures) {
                true => "no pair was added, because a saved run failed",
                false => "no pair was added; --runs and --max-runs count the saved pairs too",
            }));
            // A file does not say which case gave a result.
            let results = found.iter_mut().flat_map(|side| &mut side.results);
            results.for_each(|own| own.case = schedule.pairs().first().map(|it| it.case.clone()));
            return found;
        }
        if !schedule.pairs().is_empty() {
            let outcome = self.write(|| sides.clone());
            self.report(outcome, progress);
        }
        sides
    }

    fn load(&mut self, here: &Envelope) -> Result<(), Error> {
        let (manifest, sides) = (self.folder.read_manifest()?, self.folder.read_sides()?);
        let refuse =
            |reason: Option<String>| reason.map_or(Ok(()), |own| Err(self.folder.refusal(own)));
        if let Some(sides) = &sides {
            let is_foreign = pairing_of(sides).map(|own| &own.id) != manifest.pairing.as_ref();
            refuse(
                is_foreign
                    .then(|| "a.json is not of the comparison that `iron ab` saved there".into()),
            )?;
            let fact = sides.iter().find_map(|then| other_machine(then, here));
            refuse(fact.map(|fact| format!("it was measured on another machine: {fact}")))?;
        }
        refuse(manifest.difference(&self.manifest))?;
        let Some(sides) = sides else { return Ok(()) };
        (self.manifest, self.earlier) = (manifest, unfold(&sides));
        let later = self.folder.read_journal(self.earlier.len());
        self.found = later.is_empty().then_some(sides);
        self.earlier.extend(later);
        Ok(())
    }

    fn write(&mut self, sides: impl FnOnce() -> BySide<Envelope>) -> Result<(), String> {
        let (began, sides) = (Instant::now(), sides());
        let Some(pairing) = pairing_of(&sides) else { return Ok(()) };
        if self.manifest.pairing.is_none() {
            self.manifest.pairing = Some(pairing.id.clone());
            self.manifest.forget_outputs();
            let written = self.folder.write_manifest(&self.manifest);
            written.inspect_err(|_| self.manifest.pairing = None).map_err(|e| e.to_string())?;
        }
        self.folder.write_sides(&sides).map_err(|error| error.to_string())?;
        let (pairs, took) = (pairing.order.len(), began.elapsed());
        self.last_write = Some(Checkpoint { pairs, ended: Instant::now(), took });
        Ok(())
    }

    fn report(&mut self, outcome: Result<(), String>, progress: &mut Progress<'_>) {
        let Err(cause) = outcome else { return };
        // The journal may lack a pair now, so the next one writes both sides again.
        self.last_write = None;
        if !std::mem::replace(&mut self.has_warned, true) {
            progress(Event::Preparing(&format!("the pairs are not being saved: {cause}")));
        }
    }
}

/// The pairing of the result that has the most runs.
fn pairing_of(sides: &BySide<Envelope>) -> Option<&Pairing> {
    let pairings = sides.iter().flat_map(|side| &side.results).filter_map(|r| r.pairing.as_deref());
    pairings.max_by_key(|pairing| pairing.order.len())
}
