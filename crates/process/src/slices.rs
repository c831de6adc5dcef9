//! Lets two programs share the whole machine, by stopping one and continuing the other every few
//! milliseconds. Whatever disturbs the machine then hits both alike.
//!
//! A program that has a clock of its own must leave out the time for which it was stopped. The
//! variable `IRON_STOPPED` names a file that holds that time, as a 64-bit count of nanoseconds. It
//! changes only while the program is stopped, so a reading of the clock is sound if the count is the
//! same before it and after it.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::activity::{Family, raise_priority};

pub const STOPPED_VARIABLE: &str = "IRON_STOPPED";

/// Shorter slices follow the machine's speed more closely, but each one costs the caches.
const SLICE: Duration = Duration::from_millis(2);

/// A slice lasts at least this many times as long as it takes to look at the program's threads.
const SLICE_TO_LOOK: u32 = 5;

/// Hands out the slices of one pair of runs.
#[derive(Default)]
pub struct Slicer {
    sides: Mutex<[Side; 2]>,
    changed: Condvar,
}

/// One run's place in a [`Slicer`]. A run that drops it leaves the machine to the other.
pub struct Seat(Arc<Slicer>, usize);

#[derive(Default)]
struct Side {
    /// The file that is told the stopped time. There is none until the run is ready.
    file: Option<File>,
    /// When its latest slice began.
    since: Option<Instant>,
    /// When that slice ended, and the processes that were stopped then.
    stop: Option<(Instant, Family)>,
    /// The length of its earlier slices.
    granted: Duration,
    stopped: Duration,
    is_done: bool,
}

impl Slicer {
    pub fn with_seats() -> (Arc<Self>, [Seat; 2]) {
        let slicer = Arc::new(Self::default());
        let seats = [0, 1].map(|at| Seat(Arc::clone(&slicer), at));
        (slicer, seats)
    }

    /// Hands out slices until both runs are over, and needs a thread of its own for that. `look` is
    /// called at the end of each slice, and gives the processes of the run in that seat.
    pub fn run(&self, mut look: impl FnMut(usize) -> Family) {
        raise_priority();
        let is_coming = |side: &Side| side.file.is_none() && !side.is_done;
        let mut sides = self.wait_while(|sides| sides.iter().any(is_coming));
        let (mut at, mut slice) = (0, SLICE);
        while sides.iter().any(|side| !side.is_done) {
            at = if sides[at].is_done { 1 - at } else { at };
            if sides[at].grant() {
                self.changed.notify_all();
            }
            let waited = self.changed.wait_timeout_while(sides, slice, |sides| !sides[at].is_done);
            sides = waited.expect("no thread panics with the lock").0;
            if sides[at].is_done {
                continue;
            }
            let (began, family) = (Instant::now(), look(at));
            slice = SLICE.max(SLICE_TO_LOOK * began.elapsed().min(SLICE * SLICE_TO_LOOK));
            if sides[1 - at].is_done {
                family.wake_stragglers();
            } else if family.stop() {
                // A program that has not started yet keeps the machine until it can be stopped.
                sides[at].stop = Some((Instant::now(), family));
                at = 1 - at;
            }
        }
    }

    fn wait_while(&self, holds: impl FnMut(&mut [Side; 2]) -> bool) -> MutexGuard<'_, [Side; 2]> {
        self.changed.wait_while(self.lock(), holds).expect("no thread panics with the lock")
    }

    fn lock(&self) -> MutexGuard<'_, [Side; 2]> {
        self.sides.lock().expect("no thread panics with the lock")
    }
}

impl Side {
    /// Begins a slice, unless one is going on. Tells whether it is the first.
    fn grant(&mut self) -> bool {
        let now = Instant::now();
        let Some(since) = self.since else { return self.since.replace(now).is_none() };
        if let Some((until, family)) = self.stop.take() {
            self.granted += until - since;
            (self.stopped, self.since) = (self.stopped + (now - until), Some(now));
            self.file.iter().for_each(|file| _ = tell(file, self.stopped));
            family.resume();
        }
        false
    }
}

fn tell(mut file: &File, stopped: Duration) -> io::Result<()> {
    file.rewind()?;
    file.write_all(&(stopped.as_nanos() as i64).to_ne_bytes())
}

impl Seat {
    /// Waits for the first slice, in which the program is to be started. `stopped` is the file to
    /// name in its variables.
    pub fn enter(&self, stopped: &Path) -> io::Result<()> {
        let Self(slicer, at) = self;
        // A worker may still have the file mapped, so it must never get shorter.
        let file = File::options().write(true).create(true).truncate(false).open(stopped)?;
        tell(&file, Duration::ZERO)?;
        slicer.lock()[*at].file = Some(file);
        slicer.changed.notify_all();
        drop(slicer.wait_while(|sides| sides[*at].since.is_none()));
        Ok(())
    }

    /// Ends the run, and gives the time for which it had the machine.
    pub fn leave(&self) -> Duration {
        let (Self(slicer, at), now) = (self, Instant::now());
        let side = &mut slicer.lock()[*at];
        side.is_done = true;
        slicer.changed.notify_all();
        let until = side.stop.take().inspect(|(_, family)| family.resume()).map(|stop| stop.0);
        let last = side.since.map(|since| until.unwrap_or(now).min(now).duration_since(since));
        side.granted + last.unwrap_or_default()
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.leave();
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::thread;

    use super::*;
    use crate::{Launcher, Place};

    /// Each program runs until it has been stopped and continued, so neither can end without slices.
    #[test]
    fn each_program_is_told_how_long_it_was_stopped_and_is_not_charged_for_that() {
        let script = r#"until [ -e "$0.1" ] && [ -e "$0.2" ]; do
            [ $(od -An -td8 "$1") -gt 0 ] && : > "$0.$2"; done"#;
        let folder = tempfile::tempdir().unwrap();
        let place = Place { folder: folder.path().into(), env: std::env::vars_os().collect() };
        let launchers = [(); 2].map(|()| Launcher::start().unwrap());
        let (pids, (slicer, seats)) =
            (launchers.each_ref().map(Launcher::pid), Slicer::with_seats());
        thread::scope(|scope| {
            scope.spawn(|| slicer.run(|at| Family::under(pids[at])));
            for ((mut launcher, seat), own) in launchers.into_iter().zip(seats).zip(["1", "2"]) {
                let (place, began) = (&place, Instant::now());
                scope.spawn(move || {
                    let words = ["sh", "-c", script, "seen", own, own].map(String::from);
                    seat.enter(&place.folder.join(own)).unwrap();
                    let launch = place.launch(words.into(), Some(Duration::from_secs(60)));
                    assert_eq!(launcher.run(&launch, &|| false).failure(), None);
                    let (granted, told) = (seat.leave(), std::fs::read(place.folder.join(own)));
                    let stopped = u64::from_ne_bytes(told.unwrap().try_into().unwrap());
                    assert!(
                        stopped > 0 && granted + Duration::from_nanos(stopped) <= began.elapsed()
                    );
                });
            }
        });
    }
}
