//! The first metric against each of the others, with a label beside each run.

use askama::Template;
use iron_analysis::pareto::Axis;
use iron_envelope::Better;
use unicode_width::UnicodeWidthStr;

use super::entry::{Entry, direction};
use super::ruler::{Ruler, Tick, rounded};
use crate::number::quantity;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 440.0;
/// The edges of the plotted area.
const LEFT: f64 = 74.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = 394.0;

const LABEL_LENGTH: usize = 36;
const CHARACTER_WIDTH: f64 = 7.0;
const HALF_LINE: f64 = 7.5;

#[derive(Template)]
#[template(path = "pareto.html")]
pub(super) struct Plots {
    /// A title and its plots, for each benchmark that was ranked apart.
    pub(super) groups: Vec<(String, Vec<Scatter>)>,
}

pub(super) struct Scatter {
    across: String,
    up: String,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    marks: Vec<Mark>,
    /// The points of a line along the frontier.
    edge: String,
}

struct Mark {
    x: f64,
    y: f64,
    is_frontier: bool,
    title: String,
    /// Nothing where the plot is too crowded even for a number.
    label: Option<Label>,
}

struct Label {
    x: f64,
    y: f64,
    anchor: &'static str,
    text: String,
}

/// The plots of ranked runs, which come frontier first. With one metric, each run gets a line.
pub(super) fn plots(entries: &[&Entry<'_>], axes: &[Axis]) -> Vec<Scatter> {
    match axes {
        [] => Vec::new(),
        [only] => vec![Scatter::new(entries, only, None)],
        [first, rest @ ..] => rest.iter().map(|x| Scatter::new(entries, x, Some(first))).collect(),
    }
}

impl Scatter {
    fn new(entries: &[&Entry<'_>], across: &Axis, up: Option<&Axis>) -> Self {
        let value = |entry: &Entry<'_>, axis: &Axis| entry.run.metrics[&axis.name];
        let x = Ruler::fitting(entries.iter().map(|entry| value(entry, across)), LEFT, RIGHT);
        let y =
            up.map(|up| (up, Ruler::fitting(entries.iter().map(|e| value(e, up)), BOTTOM, TOP)));
        let mark = |(at, entry): (usize, &&Entry<'_>)| {
            let line = rounded(TOP + (BOTTOM - TOP) * (at as f64 + 0.5) / entries.len() as f64);
            let figures = up.into_iter().chain([across]).map(|axis| {
                format!("{} {}", axis.name, quantity(value(entry, axis), axis.unit.as_deref()))
            });
            Mark {
                x: x.place(value(entry, across)),
                y: y.as_ref().map_or(line, |(up, y)| y.place(value(entry, up))),
                is_frontier: entry.run.frontier,
                title: format!("{}: {}", entry.name, Vec::from_iter(figures).join(", ")),
                label: None,
            }
        };
        let mut marks: Vec<_> = entries.iter().enumerate().map(mark).collect();
        label(&mut marks, entries);
        let edge = up.map(|up| edge(&marks, across.better, up.better)).unwrap_or_default();
        // What is drawn last lies on top.
        marks.reverse();
        Self {
            across: title(across, &x),
            up: y.as_ref().map(|(up, y)| title(up, y)).unwrap_or_default(),
            x_ticks: x.ticks(),
            y_ticks: y.map(|(_, y)| y.ticks()).unwrap_or_default(),
            marks,
            edge,
        }
    }
}

fn title(axis: &Axis, ruler: &Ruler) -> String {
    let unit = axis.unit.as_ref().map(|unit| format!(" in {unit}")).unwrap_or_default();
    let scale = if ruler.is_logarithmic() { ", log scale" } else { "" };
    format!("{}{unit} ({} is better{scale})", axis.name, direction(axis))
}

/// From the best across to the best up, through the frontier's runs that gain on the way.
fn edge(marks: &[Mark], across: Better, up: Better) -> String {
    let cost_across = |mark: &Mark| if across == Better::Lower { mark.x } else { -mark.x };
    let cost_up = |mark: &Mark| if up == Better::Higher { mark.y } else { -mark.y };
    let mut marks: Vec<_> = marks.iter().filter(|mark| mark.is_frontier).collect();
    marks.sort_by(|a, b| cost_across(a).total_cmp(&cost_across(b)));
    let mut best = f64::INFINITY;
    marks.retain(|mark| {
        let gains = cost_up(mark) < best;
        best = best.min(cost_up(mark));
        gains
    });
    Vec::from_iter(marks.iter().map(|mark| format!("{},{}", mark.x, mark.y))).join(" ")
}

/// Puts each label at the nearest free place: the name if it fits anywhere, else the number.
fn label(marks: &mut [Mark], entries: &[&Entry<'_>]) {
    let mut taken: Vec<[f64; 4]> =
        marks.iter().map(|m| [m.x - 6.0, m.y - 6.0, m.x + 6.0, m.y + 6.0]).collect();
    for (mark, entry) in marks.iter_mut().zip(entries) {
        let number = format!("#{}", entry.number);
        let name = format!("{number} {}", shortened(&entry.name));
        let mut places = [name, number].into_iter().flat_map(|text| {
            let lines = (0..=6).flat_map(|line| [-line, line]).skip(1).map(f64::from);
            lines.flat_map(|line| [(line, 1.0), (line, -1.0)]).map(move |at| (text.clone(), at))
        });
        mark.label = places.find_map(|(text, (line, side))| {
            let x = mark.x + side * (11.0 + 3.0 * line.abs());
            let y = mark.y + line * 2.0 * HALF_LINE;
            let far = x + side * CHARACTER_WIDTH * text.width() as f64;
            let area = [x.min(far), y - HALF_LINE, x.max(far), y + HALF_LINE];
            let is_inside = area[0] > LEFT && area[2] < WIDTH && area[1] > 0.0 && area[3] < BOTTOM;
            let hits =
                |o: &[f64; 4]| o[0] < area[2] && area[0] < o[2] && o[1] < area[3] && area[1] < o[3];
            (is_inside && !taken.iter().any(hits)).then(|| {
                taken.push(area);
                let anchor = if side > 0.0 { "start" } else { "end" };
                Label { x: rounded(x), y: rounded(y), anchor, text }
            })
        });
    }
}

fn shortened(name: &str) -> String {
    crate::text::clip_middle(&name.replace(".jsonl", "").replace(".json", ""), LABEL_LENGTH)
}
