//! The page of a history: a plot of each series, with its changes and commits. Places across a plot
//! are in per cent and places down it in pixels, so it fits any window and its text keeps its size.

use askama::Template;
use iron_history::{Change, ChangeKind, History, Point, Series};
use iron_verdict::{Direction, Verdict};

use super::summary::{closing, net_change, opening};
use super::words;
use crate::View;
use crate::document::{Cell, Document, Page, Tone};
use crate::number::ScaledUnit;
use crate::pareto::ruler::{Ruler, Tick};
use crate::text::{clip, plural};

const STYLE: &str = include_str!("../../templates/history.css");
const SCRIPT: &str = include_str!("../../templates/history.js");

const TOP: f64 = 24.0;
const BOTTOM: f64 = 194.0;
const HEIGHT: f64 = 232.0;

/// Two names of this many characters fit under a plot on a phone.
const LONGEST_END: usize = 18;

/// Naming a point's commit costs a line of the page, so only this many points get that, unless
/// the view asks for all. The worst series come first and are served first.
const NAMED_POINTS: usize = 30_000;

/// A series of more points than this is drawn as a line without dots.
const MOST_DOTS: usize = 60;

/// A change is labelled only if it is this many per cent of the width from the last label.
const LABEL_ROOM: f64 = 18.0;

#[derive(Template)]
#[template(path = "history.html")]
struct Plots<'a> {
    plots: Vec<Plot<'a>>,
}

struct Plot<'a> {
    series: &'a Series,
    net: Cell,
    caption: String,
    ticks: Vec<Tick>,
    line: String,
    has_dots: bool,
    points: Vec<Dot>,
    /// The share of the width that each point answers for.
    strip: f64,
    changes: Vec<Mark>,
    contexts: Vec<(f64, String)>,
    /// The name and the day of the first point and of the last.
    ends: [[String; 2]; 2],
}

struct Dot {
    x: f64,
    y: f64,
    interval: Option<[f64; 2]>,
    title: String,
}

struct Mark {
    x: [f64; 2],
    /// The stretch in which it lies.
    range: [f64; 2],
    y: [f64; 2],
    tone: Tone,
    is_drift: bool,
    label: Option<String>,
    sentence: String,
    command: Option<String>,
}

pub(super) fn render(history: &History, view: &View) -> String {
    let mut named = 0;
    let plot = |series| {
        let is_named = view.all || named < NAMED_POINTS;
        let plot = Plot::of(series, is_named);
        named += plot.points.len();
        plot
    };
    let plots = Plots { plots: history.series.iter().map(plot).collect() };
    let mut end = Document::default();
    closing(history, view, &mut end);
    let page = opening(history, None).to_page();
    let body = format!("{}\n{plots}\n{}", page.body, end.to_page().body);
    Page { body, style: STYLE, scripts: &[SCRIPT], ..page }.finish()
}

impl<'a> Plot<'a> {
    fn of(series: &'a Series, is_named: bool) -> Self {
        let (points, count) = (&series.points, series.points.len());
        let scale =
            ScaledUnit::fitting(series.unit.as_deref(), points.iter().map(|point| point.value));
        let factor =
            iron_envelope::unit::factor(series.unit.as_deref().unwrap_or(""), scale.unit());
        let shown = |value: f64| (value * factor.unwrap_or(1.0)).clamp(f64::MIN, f64::MAX);
        let edges = points.iter().flat_map(|point| point.interval.unwrap_or([point.value; 2]));
        let levels = series.changes.iter().flat_map(|change| [change.before, change.after]);
        let ruler = Ruler::fitting(edges.chain(levels).map(shown), BOTTOM, TOP);
        let y = |value: f64| ruler.place(shown(value));
        let x = |at: f64| (1e4 * (at + 0.5) / count as f64).round() / 100.0;

        let dot = |(at, point): (usize, &Point)| Dot {
            x: x(at as f64),
            y: y(point.value),
            interval: point.interval.map(|edges| edges.map(y)),
            title: format!("{}: {}", words::dated(&point.revision), scale.show(point.value)),
        };
        let mut last_label = f64::NEG_INFINITY;
        let mark = |change: &Change| {
            let is_drift = change.kind == ChangeKind::Drift;
            let at = change.at as f64;
            let ends = if is_drift { [change.since as f64, at] } else { [at - 0.5; 2] }.map(x);
            let middle = ends[0].midpoint(ends[1]);
            let label = (middle - last_label >= LABEL_ROOM).then(|| {
                last_label = middle;
                words::amount(series, change)
            });
            let tone = match change.verdict {
                Verdict::Regression => Tone::Bad,
                Verdict::Improvement => Tone::Good,
                _ => Tone::Warn,
            };
            Mark {
                x: ends,
                range: change.bracket.map(|at| x(at as f64)),
                y: [change.before, change.after].map(y),
                tone,
                is_drift,
                label,
                sentence: words::sentence(series, change),
                command: words::bisect_command(series, change),
            }
        };
        let changes = series.changes.iter().map(mark).collect();
        let contexts = series
            .context_changes
            .iter()
            .map(|change| (x(change.at as f64 - 0.5), words::context_change(series, change)));
        let line =
            points.iter().zip(0..).map(|(p, at)| format!("{},{}", x(f64::from(at)), y(p.value)));

        Self {
            series,
            net: net_change(series),
            caption: caption(series, scale.unit(), ruler.is_logarithmic()),
            ticks: ruler.ticks(),
            line: Vec::from_iter(line).join(" "),
            has_dots: count <= MOST_DOTS,
            points: points.iter().enumerate().filter(|_| is_named).map(dot).collect(),
            strip: (1e5 / count as f64).round() / 1e3,
            changes,
            contexts: contexts.collect(),
            ends: [&points[0], &points[count - 1]].map(|Point { revision, .. }| {
                [
                    clip(&words::name(revision), LONGEST_END).into(),
                    words::day(revision).unwrap_or_default(),
                ]
            }),
        }
    }
}

fn caption(series: &Series, unit: &str, is_logarithmic: bool) -> String {
    let unit =
        if unit.is_empty() || unit == series.name { String::new() } else { format!(", in {unit}") };
    let direction = match series.direction {
        Direction::Lower => "lower is better",
        Direction::Higher => "higher is better",
        Direction::Unknown => "direction not known",
    };
    let scale = if is_logarithmic { ", logarithmic scale" } else { "" };
    format!("{}{unit}, {direction}, {}{scale}", series.name, plural(series.points.len(), "point"))
}
