//! The reports of a catalog, and its static site.

mod findings;
mod json;
mod list;
mod plot;
mod row;
mod site;

pub use findings::regressions;
use iron_catalog::{Configuration, Row, Speed, Tier};
pub use list::list;
pub use row::show;
pub use site::site;
#[doc(hidden)]
pub use site::{SITE_FOLDERS, is_site_index};

use crate::document::Tone;
use crate::number::{BLANK, quantity};
use crate::text::clip;

const INHERITED: &str = "observed during reproduction";

/// The start of a key, as long as `SHA256:` and twelve digits.
const KEY_SHOWN: usize = 19;

fn or_blank(value: Option<impl Into<String>>) -> String {
    value.map_or_else(|| BLANK.into(), Into::into)
}

fn tone(tier: Tier) -> Tone {
    match tier {
        Tier::Low => Tone::Warn,
        Tier::Moderate => Tone::Plain,
        Tier::High | Tier::VeryHigh => Tone::Good,
    }
}

/// Where no unit was declared, the metric's name says what the number is.
fn figure(value: f64, unit: Option<&str>, metric: &str) -> String {
    let name = if metric == "throughput_tok_per_s" { "tok/s" } else { metric };
    quantity(value, unit.or(Some(name)))
}

fn speed(speed: &Speed) -> String {
    figure(speed.value, speed.unit.as_deref(), &speed.metric)
}

fn operator(row: &Row) -> String {
    or_blank(
        row.operator
            .as_deref()
            .map(|name| if row.signed { clip(name, KEY_SHOWN) } else { name.into() }),
    )
}

/// `rtx 4090 · llama-8b · q4_0 · tg128`
fn describe(configuration: &Configuration) -> String {
    let Configuration { device, model, quantization, workload, .. } = configuration;
    let [device, model, quantization] =
        [device, model, quantization].map(|v| or_blank(v.as_deref()));
    format!("{device} · {model} · {quantization} · {workload}")
}

#[cfg(test)]
mod tests;
