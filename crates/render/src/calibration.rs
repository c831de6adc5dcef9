//! The report of a calibration.

use iron_analysis::Calibration;

use crate::document::{self, Block, Column, Document, Table, Tone};
use crate::number::{BLANK, ScaledUnit, rough_percent};
use crate::text::plural;
use crate::{View, source};

/// Renders each metric's noise floor.
pub fn calibration(calibration: &Calibration, view: &View) -> String {
    document::render(calibration, view, || write(calibration))
}

fn write(calibration: &Calibration) -> Document {
    let mut document = Document::new("iron: noise floors");
    let floors: Vec<f64> = calibration.floors.iter().filter_map(|floor| floor.noise).collect();
    let headline = match iron_envelope::median(&floors) {
        Some(median) => format!(
            "Noise floors of {}: {} in the middle, {} at worst",
            plural(floors.len(), "metric"),
            rough_percent(median),
            rough_percent(floors.iter().copied().fold(0.0, f64::max)),
        ),
        None => {
            "No metric has a noise floor: each is a count, or is in only one measurement".into()
        }
    };
    document.push(Block::Headline(Tone::Plain, headline));
    let machine = source::machine(&calibration.source).map(|name| ("machine".to_owned(), name));
    document.push(Block::Facts(machine.into_iter().collect()));

    let mut table = Table::new([
        Column::name("benchmark"),
        Column::name("metric"),
        Column::number("noise floor"),
        Column::number("smallest detectable"),
        Column::text("measurements").detail(),
    ]);
    for floor in &calibration.floors {
        let scale = ScaledUnit::fitting(floor.unit.as_deref(), floor.snapshots.iter().copied());
        let snapshots: Vec<String> =
            floor.snapshots.iter().map(|&value| scale.bare(value)).collect();
        let size = |fraction: Option<f64>| fraction.map_or(BLANK.to_owned(), rough_percent);
        table.push([
            floor.benchmark.clone(),
            floor.name.clone(),
            size(floor.noise),
            size(floor.detectable),
            format!("{} {}", snapshots.join(" "), scale.unit()),
        ]);
    }
    document.push(Block::Table(table));
    let legend = "A noise floor is how far a stored result moves by itself between measurements.";
    document.push(Block::Text(Tone::Dim, legend.into()));
    let warnings = calibration.baseline.caveats.iter().map(|w| format!("warning: {}", w.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    document
}
