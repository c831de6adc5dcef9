use crate::{Configuration, Field, Finding, Row, Runtime, Tier, text};

/// A choice of rows. A row must meet every condition.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    runtime: Option<Runtime>,
    /// Canonical text to look for, or nothing to look for a blank.
    fields: Vec<(Field, Option<String>)>,
    workload: Option<String>,
    least: Tier,
}

impl Filter {
    /// Keeps the rows whose field holds this text, in any spelling. `unknown` keeps the blanks. A
    /// runtime's name, its version and an operator's name must match whole.
    #[must_use]
    pub fn with(mut self, field: Field, text: &str) -> Self {
        match text::canonical(field, text) {
            Some(_) if field == Field::Runtime => self.runtime = Some(Runtime::parse(text)),
            wanted => self.fields.push((field, wanted)),
        }
        self
    }

    /// Keeps the rows whose workload holds this text.
    #[must_use]
    pub fn with_workload(mut self, text: &str) -> Self {
        self.workload = Some(text.to_lowercase());
        self
    }

    /// Keeps the rows of this tier or a higher one.
    #[must_use]
    pub fn with_confidence(mut self, least: Tier) -> Self {
        self.least = least;
        self
    }

    /// Whether a row meets every condition. Inherited fields count.
    pub fn keeps(&self, row: &Row) -> bool {
        let has_field = |(field, wanted): &(Field, Option<String>)| match (field, wanted) {
            (Field::Runtime, None) => row.stated(*field).is_none(),
            (Field::Operator, Some(name)) if !row.signed => row.operator.as_ref() == Some(name),
            _ => holds(row.known(*field), wanted.as_deref()),
        };
        let has_runtime = |wanted: &Runtime| {
            let inherited = row.inherited.get(&Field::Runtime).map(|i| Runtime::parse(&i.value));
            let own = inherited.as_ref().unwrap_or(&row.runtime);
            (wanted.name.is_none() || wanted.name == own.name)
                && (wanted.version.is_none() || wanted.version == own.version)
        };
        row.confidence.tier >= self.least
            && self.has_workload(&row.configuration)
            && self.fields.iter().all(has_field)
            && self.runtime.as_ref().is_none_or(has_runtime)
    }

    /// Whether a finding meets the conditions on runtime and configuration. A version keeps the
    /// findings whose affected range holds it.
    pub fn keeps_finding(&self, finding: &Finding) -> bool {
        let configuration = &finding.configuration;
        let has_field = |(field, wanted): &(Field, Option<String>)| match field {
            Field::Device => holds(configuration.device.as_deref(), wanted.as_deref()),
            Field::Model => holds(configuration.model.as_deref(), wanted.as_deref()),
            Field::Quantization => holds(configuration.quantization.as_deref(), wanted.as_deref()),
            _ => true,
        };
        let has_runtime = |wanted: &Runtime| {
            wanted.name.as_ref().is_none_or(|name| *name == finding.runtime)
                && wanted.version.as_ref().is_none_or(|version| finding.affects(version))
        };
        self.has_workload(configuration)
            && self.fields.iter().all(has_field)
            && self.runtime.as_ref().is_none_or(has_runtime)
    }

    fn has_workload(&self, configuration: &Configuration) -> bool {
        self.workload.as_ref().is_none_or(|w| configuration.workload.to_lowercase().contains(w))
    }
}

fn holds(value: Option<&str>, wanted: Option<&str>) -> bool {
    match (value, wanted) {
        (Some(value), Some(wanted)) => value.to_lowercase().contains(wanted),
        _ => value == wanted,
    }
}
