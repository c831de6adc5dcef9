//! The result files of airspeed velocity, of versions 1 and 2. A benchmark has a list of results, one
//! for each combination of its params.

use iron_envelope::{Benchmark, Better, Envelope, Failure, Metric, Summary, context, unit};
use jiff::Timestamp;

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, DEVICE, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("asv", is_in, read);

const FACTS: &[(&str, &str)] =
    &[(DEVICE, "params.cpu"), (context::OS, "params.os"), (context::ENGINE_VERSION, "python")];

/// The quartiles of a normal distribution are this many standard deviations apart.
const QUARTILE_RANGE: f64 = 1.349;

fn is_in(document: &Json) -> bool {
    document.has(&["commit_hash", "results"]) && matches!(document.get("results"), Json::Object(_))
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let (mut rows, columns) = (Rows::new(), document.get("result_columns").items());
    for (name, stored) in document.need("results", Ok)?.fields() {
        let entry = Entry { stored, columns };
        let params = entry.column("params").items();
        let count = params
            .iter()
            .fold(1, |count: usize, values| count.saturating_mul(values.items().len()));
        rows.check_room_for(count.min(u32::MAX as usize))?;
        for at in 0..count {
            let mut row = Benchmark::new(name_of(name, params, at));
            let version = entry.column("version").as_str();
            row.workload =
                version.or(document.get("benchmark_version").get(name).as_str()).map(String::from);
            match entry.fill(name, at, &mut row) {
                Ok(()) => rows.push(row),
                Err(cause) => rows.broken(format!("results.{name}"), row, cause),
            }
        }
    }
    rows.state_from(document, FACTS);
    rows.measured_commit(document.get("commit_hash"));
    let date = document.get("date").as_number();
    rows.envelope.timestamp =
        date.and_then(|millis| Timestamp::from_millisecond(millis as i64).ok());
    rows.finish()
}

/// `Sort.time_sort('quick', 100)`, as `asv compare` has it. The last param changes fastest.
fn name_of(name: &str, params: &[Json], mut at: usize) -> String {
    let mut values = Vec::new();
    for all in params.iter().rev().map(Json::items) {
        values.insert(0, all[at % all.len()].label().unwrap_or_default());
        at /= all.len();
    }
    if values.is_empty() { name.to_owned() } else { format!("{name}({})", values.join(", ")) }
}

/// All that is stored of one benchmark: a list of columns, or in version 1 an object or a bare result.
struct Entry<'a> {
    stored: &'a Json,
    columns: &'a [Json],
}

impl Entry<'_> {
    fn column(&self, name: &str) -> &Json {
        let place = self.columns.iter().position(|own| own.as_str() == Some(name));
        match self.stored {
            Json::Object(_) => self.stored.get(name),
            _ if self.columns.is_empty() && name == "result" => self.stored,
            _ => place.and_then(|at| self.stored.items().get(at)).unwrap_or(&Json::Null),
        }
    }

    /// A column's value for one combination of params.
    fn cell(&self, name: &str, at: usize) -> &Json {
        match self.column(name) {
            Json::List(items) => items.get(at).unwrap_or(&Json::Null),
            only => only,
        }
    }

    fn fill(&self, name: &str, at: usize, row: &mut Benchmark) -> Result<(), String> {
        let result = self.cell("result", at);
        if result.is_null() {
            row.fail(Failure::Error, "asv has no result for it, as when it raises an error");
            return Ok(());
        } else if result.figure()?.is_nan() {
            rows::skip(row);
            return Ok(());
        }
        // The file has no units, but the start of a function's name tells its kind.
        let function = name
            .split('(')
            .next()
            .and_then(|path| path.rsplit('.').next())
            .unwrap_or("")
            .to_lowercase();
        let (metric, unit) = match &*function {
            own if own.starts_with("time") => ("time", Some("s")),
            own if own.starts_with("peakmem") => ("peak_memory", Some("B")),
            own if own.starts_with("mem") => ("memory", Some("B")),
            _ => ("value", self.column("unit").as_str()),
        };
        let stat = |name: &str| {
            let own = self.cell(&format!("stats_{name}"), at).as_number();
            own.or(self.cell("stats", at).get(name).as_number())
        };
        let mut figure = match self.cell("samples", at) {
            Json::List(samples) if !samples.is_empty() => Metric::from_runs(
                metric,
                vec![samples.iter().map(Json::figure).collect::<Result<_, _>>()?],
            ),
            _ => {
                let range =
                    stat("q_75").zip(stat("q_25")).map_or(f64::NAN, |(high, low)| high - low);
                let count = stat("repeat").map(|count| count as u64);
                Metric::from_summary(
                    metric,
                    Summary::new(result.figure()?, range / QUARTILE_RANGE, count),
                )
            }
        };
        figure.resolution = (metric == "peak_memory").then_some(f64::from(1 << 20));
        // asv takes every rise for a regression.
        let better = unit.and_then(unit::better).unwrap_or(Better::Lower);
        row.metrics.push(rows::described(figure, unit, Some(better)));
        Ok(())
    }
}
