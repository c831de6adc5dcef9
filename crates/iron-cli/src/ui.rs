//! All that iron prints. The report alone goes to stdout.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use iron_render::{Format, View, printable};
use terminal_size::terminal_size_of;

/// The bar on the screen, which must make way for any other text.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

static HAS_REPORTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_bar(bar: Option<ProgressBar>) {
    if let Ok(mut current) = BAR.lock() {
        std::mem::replace(&mut *current, bar).inspect(ProgressBar::finish_and_clear);
    }
}

/// A view that fits stdout.
pub(crate) fn view(format: Format) -> View {
    fitted(
        format,
        terminal_size_of(io::stdout()).map(|(w, _)| w.0),
        AutoStream::choice(&io::stdout()),
    )
}

/// A table that fits stderr.
pub(crate) fn aside_view() -> View {
    let width = terminal_size_of(io::stderr()).map(|(w, _)| w.0);
    fitted(Format::Table, width, AutoStream::choice(&io::stderr()))
}

fn fitted(format: Format, terminal: Option<u16>, colour: ColorChoice) -> View {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
    let mut view = View::new(format);
    view.width = stated.or(terminal).filter(|&width| width > 0).map(usize::from);
    view.colour = colour != ColorChoice::Never;
    view
}

pub(crate) fn is_report_on_screen() -> bool {
    io::stdout().is_terminal()
}

/// Whether anything has been written to stdout.
pub(crate) fn has_reported() -> bool {
    HAS_REPORTED.load(Ordering::Relaxed)
}

/// A reader that has left is no error, so that a gate keeps its verdict under `| head`.
pub(crate) fn report(text: &str) -> io::Result<()> {
    HAS_REPORTED.store(true, Ordering::Relaxed);
    let mut stdout = AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(cause.kind(), format!("cannot write the report: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Text that is safe already, such as a rendered table, on stderr.
pub(crate) fn aside(text: &str) {
    let write = || _ = anstream::stderr().write_all(text.as_bytes());
    match BAR.lock().ok().and_then(|bar| bar.clone()) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub(crate) fn note(text: impl Display) {
    say(Style::new(), "", text);
}

pub(crate) fn warn(text: impl Display) {
    say(AnsiColor::Yellow.on_default(), "warning: ", text);
}

pub(crate) fn hint(text: impl Display) {
    say(AnsiColor::Cyan.on_default(), "hint: ", text);
}

pub(crate) fn error(text: impl Display) {
    say(AnsiColor::Red.on_default(), "error: ", text);
}

/// Lines after the first are indented, so that quoted text cannot pass for iron's own.
/// Anything but a terminal may be a log that others read, so it gets no secrets.
fn say(style: Style, label: &str, text: impl Display) {
    let text = text.to_string().replace('\t', "    ");
    let is_private = io::stderr().is_terminal();
    let shown = |line: &str| if is_private { line.to_owned() } else { iron_redact::command(line) };
    let mut lines = text.lines().map(|line| printable(&shown(line)).into_owned());
    let mut out = format!("{style}{label}{}{style:#}\n", lines.next().unwrap_or_default());
    out.extend(lines.map(|line| format!("  | {line}\n")));
    aside(&out);
}
