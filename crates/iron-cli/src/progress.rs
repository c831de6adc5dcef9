//! Shows how a measurement is going: a bar on a terminal, and a line now and then elsewhere.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use iron_envelope::Benchmark;
use iron_render::printable;
use iron_runner::{Decided, Event, Progress, Side};
use iron_verdict::Row;

use crate::ui;

/// How often a log gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// A step that takes this long is named again, so that a run that hangs is not a silent wait.
const REMINDER_INTERVAL: Duration = Duration::from_secs(40);

/// Drawing wakes the terminal, which competes with the benchmark. So the bar is redrawn seldom,
/// and only between runs.
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// A shorter comparison can wait for the forecast that also has the size of change.
const LONG_WAIT: Duration = Duration::from_secs(60);

/// How many rows are named in the line for an interim analysis.
const MOST_INTERIM_ROWS: usize = 2;

/// Does some work, and shows its progress until it ends.
pub(crate) fn shown<T>(work: impl FnOnce(&mut Progress<'_>) -> T) -> T {
    let mut display = Display {
        bar: None,
        last_shown: None,
        first_label: None,
        is_suite: false,
        began: Instant::now(),
    };
    let step = Mutex::new(None);
    let done = thread::scope(|scope| {
        let (_is_working, has_ended) = mpsc::channel();
        scope.spawn(|| remind(&step, has_ended));
        work(&mut |event| {
            display.show(&event);
            if let Some(next) = Step::of(&event) {
                *step.lock().expect("a reminder does not panic") = Some(next);
            }
        })
    });
    ui::set_bar(None);
    done
}

/// What was begun last.
struct Step {
    doing: String,
    began: Instant,
    reminders: u32,
}

impl Step {
    fn of(event: &Event<'_>) -> Option<Self> {
        let doing = match *event {
            Event::Preparing(what) => what.to_owned(),
            Event::Running { label, .. } => format!("running {}", printable(label)),
            _ => return None,
        };
        Some(Self { doing, began: Instant::now(), reminders: 0 })
    }

    /// What to say of a step that has taken so long, if that is due.
    fn reminder(&mut self, taken: Duration) -> Option<String> {
        (taken >= REMINDER_INTERVAL * (self.reminders + 1)).then(|| {
            self.reminders += 1;
            format!("still working, {} after this step began: {}", words(taken), self.doing)
        })
    }
}

fn remind(step: &Mutex<Option<Step>>, has_ended: Receiver<()>) {
    while has_ended.recv_timeout(REMINDER_INTERVAL / 10) == Err(RecvTimeoutError::Timeout) {
        let mut step = step.lock().expect("showing progress does not panic");
        if let Some(line) = step.as_mut().and_then(|step| step.reminder(step.began.elapsed())) {
            ui::note(line);
        }
    }
}

struct Display {
    bar: Option<ProgressBar>,
    began: Instant,
    last_shown: Option<Instant>,
    first_label: Option<String>,
    /// There are several benchmarks, so a line for each interim analysis would be too much.
    is_suite: bool,
}

/// How far the work has got. A live comparison stops early, so its runs cannot be counted down.
struct Position {
    done: usize,
    total: usize,
    unit: &'static str,
}

impl Position {
    fn new(done: usize, total: usize, decided: Option<Decided>) -> Self {
        match decided {
            Some(Decided { rows, total, .. }) => Self { done: rows, total, unit: "rows decided" },
            None => Self { done, total, unit: "runs" },
        }
    }
}

impl Display {
    fn show(&mut self, event: &Event<'_>) {
        match *event {
            Event::Preparing(what) => ui::note(what),
            Event::Running { label, done, total, left, decided, .. } => {
                self.is_suite |= self.first_label.get_or_insert_with(|| label.to_owned()) != label;
                self.running(label, Position::new(done, total, decided), left)
            }
            Event::Failed(side, result) => failed(side, result),
            Event::Forecast { pairs, left, detectable, .. }
                if detectable.is_some() || left > LONG_WAIT =>
            {
                let size = detectable
                    .map(|size| format!(", which can show a change of about {:.1}%", size * 100.0));
                let (time, size) = (words(left), size.unwrap_or_default());
                ui::note(format!("expect at most {time} more, for up to {pairs} pairs{size}"));
            }
            Event::ShortBudget { needed, .. } => ui::warn(format!(
                "the budget is too short to clear every benchmark; that takes about --budget {}s",
                needed.as_secs() + 1
            )),
            Event::InterimAnalysis { pairs, rows, .. } if !self.is_suite => {
                show_interim_analysis(pairs, rows)
            }
            _ => {}
        }
    }

    fn running(&mut self, label: &str, stage: Position, left: Option<Duration>) {
        let Position { done, total, unit } = stage;
        let is_due = |interval| self.last_shown.is_none_or(|last| last.elapsed() > interval);
        let time =
            || left.map(|left| format!(", at most {} left", words(left))).unwrap_or_default();
        if self.bar.is_none() && self.last_shown.is_none() && io::stderr().is_terminal() {
            let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
            let style = ProgressStyle::with_template("{bar:20} {pos}/{len}{prefix} {wide_msg}");
            self.bar = style.ok().map(|style| bar.with_style(style)).filter(|bar| !bar.is_hidden());
            ui::set_bar(self.bar.clone());
        }
        match &self.bar {
            Some(bar) if is_due(REDRAW_INTERVAL) => {
                bar.update(|state| {
                    state.set_len(total as u64);
                    state.set_pos(done as u64);
                });
                bar.set_prefix(format!(" {unit}{}", time()));
                bar.set_message(printable(label).into_owned());
            }
            // A first round can be long, and gives no estimate of the time that is left.
            None if is_due(LOG_INTERVAL)
                && (left.is_some() || self.began.elapsed() > LOG_INTERVAL) =>
            {
                ui::note(format!("{done}/{total} {unit}{}", time()))
            }
            _ => return,
        }
        self.last_shown = Some(Instant::now());
    }
}

fn failed(side: Side, result: &Benchmark) {
    let whose = if side == Side::Baseline { " in the baseline" } else { "" };
    let reasons: Vec<&str> = result.caveats.iter().map(|caveat| caveat.message.as_str()).collect();
    let output = result.failure_output.as_deref().unwrap_or("");
    ui::warn(format!(
        "{} failed{whose}: {}\n{output}",
        printable(&result.label()),
        reasons.join("; ")
    ));
}

/// The intervals of the worst rows, which narrow from one interim analysis to the next.
fn show_interim_analysis(pairs: usize, rows: &[Row]) {
    let is_open = |row: &&Row| row.is_open();
    let open = rows.iter().filter(is_open).count();
    let mut shown: Vec<&Row> = rows.iter().filter(|row| open == 0 || is_open(row)).collect();
    shown.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    let is_one_benchmark = rows.iter().all(|row| row.benchmark == rows[0].benchmark);
    let interval = |row: &Row| {
        let [low, high] = row.interval?.map(|edge| edge * 100.0);
        let name = printable(if is_one_benchmark { &row.name } else { &row.benchmark });
        Some(format!("; {name} {low:+.1}% … {high:+.1}%"))
    };
    let intervals: String =
        shown.into_iter().filter_map(interval).take(MOST_INTERIM_ROWS).collect();
    ui::note(format!("{pairs:>4} pairs: {open} of {} rows still open{intervals}", rows.len()));
}

fn words(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        seconds @ ..100 => format!("{seconds} s"),
        seconds @ ..6000 => format!("{} min", seconds.div_ceil(60)),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_step_is_named_once_in_each_interval() {
        let mut step = Step::of(&Event::Preparing("building the base")).unwrap();
        let said = [39, 41, 45, 81].map(|seconds| step.reminder(Duration::from_secs(seconds)));
        let line = |seconds| {
            Some(format!("still working, {seconds} s after this step began: building the base"))
        };
        assert_eq!(said, [None, line(41), None, line(81)]);
    }
}
