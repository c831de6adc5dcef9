//! The words and figures that several of a catalog's reports show.

use iron_catalog::{Configuration, Field, Row, Speed, Tier};

use crate::document::Tone;
use crate::number::{BLANK, quantity};
use crate::text::clip;

pub(super) const INHERITED: &str = "observed during reproduction";

/// The start of a key, as long as `SHA256:` and twelve digits.
const KEY_SHOWN: usize = 19;

/// The most characters of a version field in a list. A hash would fill the line.
const FIELD_SHOWN: usize = 32;

pub(super) fn or_blank(value: Option<impl Into<String>>) -> String {
    value.map_or_else(|| BLANK.into(), Into::into)
}

pub(super) fn tone(tier: Tier) -> Tone {
    match tier {
        Tier::Low => Tone::Warn,
        Tier::Moderate => Tone::Plain,
        Tier::High | Tier::VeryHigh => Tone::Good,
    }
}

/// Where no unit was declared, the metric's name says what the number is.
pub(super) fn figure(value: f64, unit: Option<&str>, metric: &str) -> String {
    let name = if metric == "throughput_tok_per_s" { "tok/s" } else { metric };
    quantity(value, unit.or(Some(name)))
}

pub(super) fn speed(speed: &Speed) -> String {
    figure(speed.value, speed.unit.as_deref(), &speed.metric)
}

pub(super) fn operator(row: &Row) -> String {
    or_blank(
        row.operator
            .as_deref()
            .map(|name| if row.signed { clip(name, KEY_SHOWN) } else { name.into() }),
    )
}

/// `rtx 4090 · llama-8b · q4_0 · tg128`
pub(super) fn describe(configuration: &Configuration) -> String {
    let Configuration { device, model, quantization, workload, .. } = configuration;
    let [device, model, quantization] =
        [device, model, quantization].map(|v| or_blank(v.as_deref()));
    format!("{device} · {model} · {quantization} · {workload}")
}

/// A version field in a list, with a star if it was inherited.
pub(super) fn version_field(row: &Row, field: Field) -> String {
    let text = or_blank(row.known(field).map(|value| clip(value, FIELD_SHOWN)));
    match row.stated(field) {
        _ if row.inherited.contains_key(&field) => text + "*",
        None if row.known(field).is_some() => format!("{text} {}", or_blank(None::<&str>)),
        _ => text,
    }
}
