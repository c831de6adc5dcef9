//! Follows a log line by line, and gives each line to the process that printed it.

use std::collections::HashMap;

use iron_envelope::{Better, Envelope, Failure, Kind};
use memchr::memchr;

use super::configuration::{self, Configuration};
use super::line::{self, Figure, Line, classify};
use super::process::{Process, STANDARD_UNITS};
use crate::error::Fault;
use crate::number::{BadNumber, Marks};
use crate::rows::{self, DEVICE, Rows};
use crate::{limits, source};

const MALFORMED: &str = "the benchmark's name is not followed by a count, values and units";

/// Reads a log once. Rows are kept apart by the `varying` keys of its configuration lines.
pub(super) fn read_apart_by<'a>(
    text: &'a str,
    varying: Vec<&'a str>,
) -> Result<(Envelope, Configuration<'a>), Fault> {
    let mut reader = Reader {
        configuration: Configuration::default(),
        varying,
        rows: Rows::new(),
        marks: marks_of(text),
        process: Process::default(),
        headers: HashMap::new(),
        units: HashMap::new(),
        pairs: Vec::new(),
        awaited: None,
        suffix: "",
        has_failed_package: false,
    };
    for (index, line) in source::lines(text).enumerate() {
        reader.take(line, index + 1)?;
        reader.rows.check_room_for(0)?;
        limits::check_entries(reader.process.entries() + reader.units.len())?;
    }
    reader.end_process(None);
    let mut envelope = reader.rows.finish()?;
    // Few logs declare a unit, and a pass over a large suite is slow.
    if !reader.units.is_empty() {
        for metric in envelope.results.iter_mut().flat_map(|row| &mut row.metrics) {
            if let Some(&(better, kind)) = reader.units.get(metric.name.as_str()) {
                metric.better = better.or(metric.better);
                metric.kind = kind.unwrap_or(metric.kind);
            }
        }
    }
    Ok((envelope, reader.configuration))
}

/// Go writes no commas in numbers, so there is seldom anything to find out.
fn marks_of(text: &str) -> Marks {
    if memchr(b',', text.as_bytes()).is_none() {
        return Marks::Point;
    }
    let figures = text.lines().filter_map(|line| match classify(line) {
        Line::Named(_, rest) => Some(rest),
        _ => None,
    });
    Marks::UnsureOfComma.unless_shown_by(figures.flat_map(str::split_ascii_whitespace))
}

struct Reader<'a> {
    rows: Rows,
    marks: Marks,
    process: Process<'a>,
    configuration: Configuration<'a>,
    /// The keys of configuration lines by which rows are kept apart.
    varying: Vec<&'a str>,
    /// Each holds until it is given again.
    headers: HashMap<&'static str, &'a str>,
    /// What `Unit` lines declare.
    units: HashMap<&'a str, (Option<Better>, Option<Kind>)>,
    pairs: Vec<Figure<'a>>,
    /// Go prints a name, runs the benchmark, and only then prints its figures. What the
    /// benchmark itself prints comes between them.
    awaited: Option<(&'a str, usize)>,
    /// The GOMAXPROCS suffix of the last process that showed one.
    suffix: &'a str,
    has_failed_package: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, text: &'a str, number: usize) -> Result<(), Fault> {
        // Most lines repeat the benchmark of the line before, whose name is known to be one.
        let repeated = self.process.latest_name().and_then(|name| {
            let rest = text.strip_prefix(name).filter(|rest| rest.starts_with([' ', '\t']))?;
            Some(Line::Named(name, rest))
        });
        match repeated.unwrap_or_else(|| classify(text)) {
            Line::Named(name, rest) => return self.take_named(name, rest, number),
            Line::Other => return self.take_other(text, number),
            other => self.take_event(other),
        }
        Ok(())
    }

    fn take_named(&mut self, name: &'a str, rest: &'a str, number: usize) -> Result<(), Fault> {
        let has_figures = self.has_figures(rest, number)?
            || self.has_figures(line::after_log_text(rest), number)?;
        let has_text = !has_figures && name != "Benchmark" && line::has_text_for_a_figure(rest);
        if !has_figures && !has_text && !line::heads_a_result(name, rest) {
            if rest.contains("/op") {
                self.rows.unreadable(format!("line {number}"), MALFORMED.into());
            }
            return Ok(());
        }
        self.give_up_waiting();
        if self.process.has_ended {
            self.end_process(None);
        }
        self.configuration.note_result();
        if has_figures {
            self.process.add(name, &self.pairs);
        } else if has_text {
            self.rows.unreadable(format!("line {number}"), MALFORMED.into());
            self.process.note_gap(name);
            self.process.fail(name, Failure::NoResult);
        } else {
            self.awaited = Some((name, number));
            if let Some((key, _)) = configuration::parse(rest.trim_start()) {
                self.configuration.note_log(key);
            }
            if let event @ (Line::Failed(_) | Line::Skipped(_) | Line::Crash(_)) = classify(rest) {
                self.take_event(event);
            }
        }
        Ok(())
    }

    /// What a benchmark prints can stand before its name, or between its name and its figures.
    fn take_other(&mut self, text: &'a str, number: usize) -> Result<(), Fault> {
        self.process.note_stack_frame(text);
        let has_time = text.contains(" ns/op");
        if has_time
            && let Some(Line::Named(name, rest)) =
                text.find("Benchmark").map(|start| classify(&text[start..]))
            && self.has_figures(rest, number)?
        {
            return self.take_named(name, rest, number);
        }
        let figures = if has_time { line::after_log_text(text) } else { text };
        match self.awaited.map(|(name, _)| name) {
            Some(name)
                if (has_time || text.contains('\t')) && self.has_figures(figures, number)? =>
            {
                self.awaited = None;
                self.process.add(name, &self.pairs);
            }
            None if text.contains("/op") && line::has_stray_figures(text) => {
                let cause = "its figures have no name that starts with `Benchmark`";
                self.rows.unreadable(format!("line {number}"), cause.into());
            }
            _ => self.take_configuration(text),
        }
        Ok(())
    }

    fn take_configuration(&mut self, text: &'a str) {
        match configuration::parse(text) {
            Some((key, _)) if self.awaited.is_some() => self.configuration.note_log(key),
            Some((key, value)) => {
                self.configuration.set(key, value);
                self.process.settings = self.configuration.settings(&self.varying);
            }
            None => {}
        }
    }

    fn has_figures(&mut self, text: &'a str, number: usize) -> Result<bool, Fault> {
        match line::figures(text, self.marks, &mut self.pairs) {
            Ok(()) => {
                let unit = self.pairs.last().map_or("", |pair| pair.unit);
                let is_cut = |known: &str| known != unit && known.starts_with(unit);
                Ok(text.ends_with('\n') || !STANDARD_UNITS.iter().any(|known| is_cut(known.0)))
            }
            Err(BadNumber::NotANumber) => Ok(false),
            Err(ambiguous) => Err(Fault::at(format!("line {number}"), ambiguous.to_string())),
        }
    }

    fn take_event(&mut self, event: Line<'a>) {
        match event {
            Line::Failed(name) => {
                self.awaited.take_if(|(awaited, _)| *awaited == name);
                self.process.fail(name, Failure::Error);
            }
            Line::Skipped(name) => {
                self.awaited.take_if(|(awaited, _)| *awaited == name);
                self.process.skip(name);
            }
            Line::Crash(failure) => self.process.crash = self.process.crash.or(Some(failure)),
            // The go command ends with a `FAIL` of its own, which says nothing new.
            Line::Outcome { passed: false }
                if self.has_failed_package && self.process.is_blank() => {}
            Line::Outcome { passed } => {
                self.process.has_ended = true;
                self.process.passed.get_or_insert(passed);
            }
            Line::Trailer { package, passed } => {
                self.process.passed = Some(passed);
                self.has_failed_package |= !passed;
                self.end_process(Some(package));
            }
            Line::Header(key, value) => {
                // A benchmark may log a line that looks like `cpu: 93%`.
                if key == "cpu:" && self.process.has_figures() && !self.process.has_ended {
                    return;
                }
                if self.process.has_figures() || self.process.has_ended {
                    self.end_process(None);
                }
                self.process.has_package |= key == "pkg:";
                self.headers.insert(key, value);
            }
            Line::Unit(text) => self.declare_unit(text),
            Line::Named(..) | Line::Other => {}
        }
    }

    fn declare_unit(&mut self, text: &'a str) {
        let mut words = text.split_ascii_whitespace();
        let declared = self.units.entry(words.next().unwrap_or("")).or_default();
        for setting in words.filter_map(|word| word.split_once('=')) {
            match setting {
                ("better", way) => declared.0 = rows::direction(way).ok(),
                ("assume", "exact") => declared.1 = Some(Kind::Count),
                _ => {}
            }
        }
    }

    fn give_up_waiting(&mut self) {
        if let Some((name, number)) = self.awaited.take() {
            self.rows.unreadable(format!("line {number}"), MALFORMED.into());
            self.process.note_gap(name);
        }
    }

    fn end_process(&mut self, trailer: Option<&'a str>) {
        if let Some(failure) = self.process.failure()
            && let Some((name, _)) = self.awaited.take()
        {
            self.process.fail(name, failure);
        }
        self.give_up_waiting();
        let process = std::mem::take(&mut self.process);
        self.process.settings.clone_from(&process.settings);
        let header = |key| self.headers.get(key).copied();
        // A package that fails early prints no `pkg:`, and must not inherit the one before.
        let own_package = header("pkg:").filter(|_| process.has_package);
        let package = own_package.or(trailer).or(header("pkg:"));
        let machine = ["goos:", "goarch:", "cpu:"].map(header);
        let circumstances = machine.map(Option::unwrap_or_default).join("\0");
        self.suffix = process.common_suffix().unwrap_or(self.suffix);
        let results = process.into_rows(self.suffix);
        self.rows.reserve(results.len());
        for mut row in results {
            row.variant = package.map(str::to_owned);
            self.rows.push_run(row, &circumstances);
        }
        for (key, value) in ["goos", "goarch", DEVICE].into_iter().zip(machine) {
            self.rows.state(key, value);
        }
    }
}
