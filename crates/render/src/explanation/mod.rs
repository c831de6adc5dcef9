//! The report of the functions whose cost changed, by itself or as a part of a comparison's.

mod flame;
mod words;

use iron_analysis::profile::Explanation;
use iron_verdict::{BenchmarkProfile, FunctionChange};

pub(crate) use self::flame::add_flame_graphs;
use self::words::{LONGEST_NAME, amount, per, title};
use crate::document::{Block, Cell, Column, Document, Table, Tone, render};
use crate::number::{difference, quantity, signed_percent};
use crate::text::{clip, plural};
use crate::{Format, View};

/// How many functions of one benchmark are shown, in a report of their own and in a comparison's.
const MOST_FUNCTIONS: usize = 20;
const MOST_IN_COMPARISON: usize = 5;

/// Renders what profiles of two sides show. The page also has a flame graph for each benchmark.
pub fn explanation(explanation: &Explanation, view: &View) -> String {
    if view.format != Format::Html {
        return render(explanation, view, || document(explanation, view));
    }
    let mut page = document(explanation, view).to_page();
    add_flame_graphs(&mut page, &explanation.benchmarks);
    page.finish()
}

/// The top functions of each regression of a comparison.
pub(crate) fn of_regressions(profiles: &[BenchmarkProfile], view: &View) -> Vec<Block> {
    let most = if view.all { usize::MAX } else { MOST_IN_COMPARISON };
    let heading = |profile: &BenchmarkProfile| format!("Functions of {}", title(profile));
    profiles.iter().flat_map(|profile| section(heading(profile), profile, most)).collect()
}

fn document(explanation: &Explanation, view: &View) -> Document {
    let (tone, conclusion) = conclusion(&explanation.benchmarks);
    let mut document = Document::new(format!("iron: {conclusion}"));
    document.push(Block::Facts(vec![
        ("baseline".into(), explanation.baseline_path.clone()),
        ("candidate".into(), explanation.candidate_path.clone()),
    ]));
    let most = if view.all { usize::MAX } else { MOST_FUNCTIONS };
    for profile in &explanation.benchmarks {
        document.blocks.extend(section(title(profile), profile, most));
    }
    let warnings = explanation.warnings.iter().map(|w| format!("warning: {}", w.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    // In a terminal the last line is the one in view.
    let at = if view.format == Format::Table { document.blocks.len() } else { 0 };
    document.blocks.insert(at, Block::Headline(tone, conclusion));
    document
}

/// Names the function that added the largest share to its benchmark.
fn conclusion(profiles: &[BenchmarkProfile]) -> (Tone, String) {
    let worst = profiles.iter().filter_map(|profile| {
        let function = profile.functions.first().filter(|function| function.delta > 0.0)?;
        Some((function.delta / profile.baseline, function, profile))
    });
    match worst.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, function, profile)) => {
            let (name, cost) =
                (clip(&function.name, LONGEST_NAME), amount(function.delta, profile));
            (
                Tone::Bad,
                format!("Largest loss: {name}, {cost} {} of {}", per(profile), profile.benchmark),
            )
        }
        None => (Tone::Plain, "No function was shown to cost more".into()),
    }
}

fn section(heading: String, profile: &BenchmarkProfile, most: usize) -> Vec<Block> {
    let whole = format!(
        "{} → {} {}, from {} of profiles by {}",
        amount(profile.baseline, profile),
        amount(profile.candidate, profile),
        per(profile),
        plural(profile.pairs, "pair"),
        profile.profiler,
    );
    let mut document = Document::default();
    document.blocks.extend([Block::Heading(heading), Block::Text(Tone::Dim, whole)]);
    let figures = ["baseline", "candidate", "change", "of its own"].map(Column::number);
    let last = [Column::number("of the whole").detail()];
    let mut table = Table::new([Column::name("function")].into_iter().chain(figures).chain(last));
    for function in profile.functions.iter().take(most) {
        table.push(cells(function, profile));
    }
    document.push(Block::Table(table));
    let remark = match profile.functions.len() {
        0 => "No function's own cost changed by more than noise.".into(),
        count if count > most => format!("{} more changed; --all shows them", count - most),
        _ => String::new(),
    };
    document.push(Block::Text(Tone::Plain, remark));
    let caveats = profile.caveats.iter().map(|caveat| caveat.message.clone());
    document.push(Block::Notes(Tone::Warn, caveats.collect()));
    document.blocks
}

fn cells(function: &FunctionChange, profile: &BenchmarkProfile) -> [Cell; 6] {
    let tone = if function.delta > 0.0 { Tone::Bad } else { Tone::Good };
    let share =
        |of: f64| if of > 0.0 { signed_percent(function.delta / of, 1) } else { "new".into() };
    // A word as long as "instructions" in every cell would leave no room for the name.
    let unit = Some(profile.unit.as_str())
        .filter(|&unit| !["instructions", "allocations"].contains(&unit));
    [
        clip(&function.name, LONGEST_NAME).into(),
        quantity(function.baseline, unit).into(),
        quantity(function.candidate, unit).into(),
        Cell::toned(tone, difference(function.delta, unit)),
        Cell::toned(tone, share(function.baseline)),
        share(profile.baseline).into(),
    ]
}
