//! The summaries of `--output-format=json` and `--save-summary`, one document for each benchmark.

use iron_envelope::Benchmark;

use super::figures;
use crate::documents::Documents;
use crate::json::Json;
use crate::rows::Rows;

/// Where each version keeps a tool's totals, newest first.
const TOTALS: [&str; 5] = [
    "data.total.metrics",
    "summaries.total.summary",
    "callgrind_run.total.summary",
    "summaries.total",
    "summaries.0.events",
];
/// Where each version keeps the figure of this run, beside that of Gungraun's own baseline.
const NEW_VALUE: [&str; 4] = ["values.new", "metrics.Both.0", "metrics.Left", "new"];

pub(super) fn is_in(document: &Json) -> bool {
    document.has(&["module_path", "benchmark_exe"])
}

pub(super) fn read(documents: &Documents, rows: &mut Rows) {
    for broken in &documents.breaks {
        rows.unreadable(broken.place.clone(), broken.cause.clone());
    }
    for (place, summary) in documents.rows() {
        let path = match summary.text("module_path") {
            Ok(path) => path,
            Err(cause) => {
                rows.unreadable(place, cause);
                continue;
            }
        };
        let id = summary.text_at("id").map(|id| format!(" {id}")).unwrap_or_default();
        let mut row = Benchmark::new(path + &id);
        let tools =
            summary.get("profiles").items().iter().chain([summary.get("callgrind_summary")]);
        tools.chain(summary.get("tool_summaries").items()).for_each(|tool| fill(tool, &mut row));
        if row.metrics.is_empty() {
            rows.unreadable(place, "it has no figures".into());
        } else {
            rows.push_run(
                figures::complete(row),
                &summary.text_at("package_dir").unwrap_or_default(),
            );
        }
    }
}

fn fill(profile: &Json, row: &mut Benchmark) {
    let Some(totals) = TOTALS.iter().find_map(|path| profile.at(path)) else { return };
    let tool = profile.get("tool").as_str().unwrap_or_default();
    // Some versions wrap the figures in one more object, which is named for the tool.
    let wrapped = totals.fields().flat_map(|(_, inner)| inner.fields());
    for (label, figure) in totals.fields().chain(wrapped) {
        let Some(new) = NEW_VALUE.iter().find_map(|path| figure.at(path)) else { continue };
        let value = ["Int", "Float", "value"].iter().find_map(|key| new.find(key)).unwrap_or(new);
        if let Some(value) = value.as_number() {
            row.metrics.push(figures::metric(tool, label, value, new.get("unit").as_str()));
        }
    }
}
