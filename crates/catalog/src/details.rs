use iron_envelope::{Envelope, context};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::field::Field;
use crate::{Error, Runtime, text};

/// The most characters that a field may hold.
const LONGEST: usize = 1000;

/// What was said about a measurement, in the words in which it was said.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    operator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantization: Option<String>,
    /// It may hold the version too.
    #[serde(skip_serializing_if = "Option::is_none")]
    runtime: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runtime_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    driver: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    toolkit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    os: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_build: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workload: Option<String>,
}

/// Two accounts of one measurement that disagree.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// What they disagree on: a field, the workload or the date.
    pub about: String,
    /// The account that stands.
    pub kept: String,
    /// The other one.
    pub ignored: String,
}

/// The context keys that become details.
pub(crate) const CONTEXT_KEYS: [(&str, Field); 8] = [
    (context::OPERATOR, Field::Operator),
    (context::ENGINE_NAME, Field::Runtime),
    (context::DRIVER_VERSION, Field::Driver),
    (context::TOOLKIT_VERSION, Field::Toolkit),
    (context::OS, Field::Os),
    (context::MODEL_BUILD, Field::ModelBuild),
    (context::MODEL_ID, Field::Model),
    (context::QUANTIZATION_FORMAT, Field::Quantization),
];

impl Details {
    /// Sets a field. Of a path to a model, only the last name is kept.
    #[must_use]
    pub fn with(mut self, field: Field, text: impl Into<String>) -> Self {
        let text: String = text.into();
        *self.slot(field) = Some(match field {
            Field::Model | Field::ModelBuild => text::without_place(&text).into(),
            _ => iron_redact::text(&text).into(),
        });
        if field == Field::Runtime {
            self.runtime_version = None;
        }
        self
    }

    /// Sets the day of the measurement.
    #[must_use]
    pub fn with_date(mut self, date: Date) -> Self {
        self.date = Some(date);
        self
    }

    /// Sets the part of the workload that the file does not state, such as its concurrency.
    #[must_use]
    pub fn with_workload(mut self, text: impl Into<String>) -> Self {
        self.workload = Some(iron_redact::text(&text.into()).into());
        self
    }

    pub(crate) fn workload(&self) -> Option<String> {
        text::tidy(self.workload.as_deref()?)
    }

    /// A field as it was written.
    pub fn original(&self, field: Field) -> Option<String> {
        match (self.text(field), &self.runtime_version) {
            (Some(name), Some(version)) if field == Field::Runtime => {
                Some(format!("{name} {version}"))
            }
            (None, version) if field == Field::Runtime => version.clone(),
            (text, _) => text.map(str::to_owned),
        }
    }

    pub(crate) fn date(&self) -> Option<Date> {
        self.date
    }

    pub(crate) fn stated_in(file: &Envelope) -> Self {
        let mut details = Self {
            date: file.timestamp.map(|time| TimeZone::UTC.to_datetime(time).date()),
            device: file.device.clone(),
            runtime_version: file.context.get(context::ENGINE_VERSION).cloned(),
            ..Self::default()
        };
        for (key, field) in CONTEXT_KEYS {
            *details.slot(field) = file.context.get(key).cloned();
        }
        details
    }

    pub(crate) fn runtime(&self) -> Runtime {
        Runtime::from_parts(self.runtime.as_deref(), self.runtime_version.as_deref())
    }

    pub(crate) fn canonical(&self, field: Field) -> Option<String> {
        match field {
            Field::Runtime => self.runtime().label(),
            _ => text::canonical(field, self.text(field)?),
        }
    }

    pub(crate) fn check_lengths(&self) -> Result<(), Error> {
        let is_long = |text: String| text.chars().count() > LONGEST;
        match Field::ALL.into_iter().find(|&field| self.original(field).is_some_and(is_long)) {
            Some(field) => Err(Error::TooLong { field, limit: LONGEST }),
            None if self.workload.clone().is_some_and(is_long) => Err(Error::LongWorkload(LONGEST)),
            None => Ok(()),
        }
    }

    /// Takes from `other` what is blank here, and says where the two disagree.
    pub(crate) fn fill_from(&mut self, other: &Self) -> Vec<Conflict> {
        let mut disputed = Vec::new();
        if !self.fill_runtime(other) {
            disputed.push(Field::Runtime);
        }
        for field in Field::ALL.into_iter().filter(|&field| field != Field::Runtime) {
            match (self.canonical(field), other.canonical(field)) {
                (None, Some(_)) => *self.slot(field) = other.original(field),
                (None, None) if self.text(field).is_none() => {
                    *self.slot(field) = other.original(field)
                }
                (Some(own), Some(theirs)) if refines(field, &theirs, &own) => {
                    *self.slot(field) = other.original(field);
                }
                (Some(own), Some(theirs)) if own != theirs => disputed.push(field),
                _ => {}
            }
        }
        let conflict = |field: Field| Conflict {
            about: field.to_string(),
            kept: self.original(field).unwrap_or_default(),
            ignored: other.original(field).unwrap_or_default(),
        };
        let mut conflicts: Vec<_> = disputed.into_iter().map(conflict).collect();
        match (self.workload(), other.workload()) {
            (None, Some(_)) => self.workload.clone_from(&other.workload),
            (Some(kept), Some(ignored)) if kept != ignored => {
                conflicts.push(Conflict { about: "workload".into(), kept, ignored });
            }
            _ => {}
        }
        self.date = self.date.or(other.date);
        if let Some((own, theirs)) = self.date.zip(other.date).filter(|(a, b)| a != b) {
            let (kept, ignored) = (own.to_string(), theirs.to_string());
            conflicts.push(Conflict { about: "date".into(), kept, ignored });
        }
        conflicts
    }

    /// Puts `corrections` in place of whatever they contradict, and says what was replaced.
    pub(crate) fn correct_with(&mut self, corrections: &Self) -> Vec<Conflict> {
        let mut corrected = corrections.clone();
        // A version alone corrects the version of the runtime that is named here.
        let given = corrections.runtime();
        if given.name.is_none() && given.version.is_some() && self.runtime().name.is_some() {
            corrected.runtime_version = corrections.original(Field::Runtime);
            corrected.runtime = self.runtime().name;
        }
        let replaced = corrected.fill_from(self);
        *self = corrected;
        replaced
    }

    /// Name and version are filled apart, but one runtime's version never joins another's name.
    /// Returns whether the two agree.
    fn fill_runtime(&mut self, other: &Self) -> bool {
        let (own, theirs) = (self.runtime(), other.runtime());
        if own.name.is_some() && theirs.name.is_some() && own.name != theirs.name {
            return false;
        }
        // A bare `3421` means a build only once its runtime is known.
        let name = own.name.as_deref().or(theirs.name.as_deref());
        let named = |runtime: &Runtime| {
            runtime.version.as_ref().and_then(|v| text::Version::parse(name, v.as_str()))
        };
        match (named(&own), named(&theirs)) {
            (Some(own), Some(theirs)) if own != theirs => return false,
            (None, Some(_)) if theirs.name.is_none() && own.name.is_some() => {
                self.runtime_version = other.original(Field::Runtime);
            }
            (None, Some(_)) | (Some(_), Some(_)) if own.version.is_none() || own.name.is_none() => {
                self.runtime.clone_from(&other.runtime);
                self.runtime_version.clone_from(&other.runtime_version);
            }
            (_, None) if own.name.is_none() && theirs.name.is_some() => {
                self.runtime_version = self.original(Field::Runtime);
                self.runtime.clone_from(&other.runtime);
            }
            _ => {}
        }
        true
    }

    fn text(&self, field: Field) -> Option<&str> {
        match field {
            Field::Runtime => &self.runtime,
            Field::Driver => &self.driver,
            Field::Toolkit => &self.toolkit,
            Field::Os => &self.os,
            Field::ModelBuild => &self.model_build,
            Field::Model => &self.model,
            Field::Quantization => &self.quantization,
            Field::Device => &self.device,
            Field::Operator => &self.operator,
        }
        .as_deref()
    }

    fn slot(&mut self, field: Field) -> &mut Option<String> {
        match field {
            Field::Runtime => &mut self.runtime,
            Field::Driver => &mut self.driver,
            Field::Toolkit => &mut self.toolkit,
            Field::Os => &mut self.os,
            Field::ModelBuild => &mut self.model_build,
            Field::Model => &mut self.model,
            Field::Quantization => &mut self.quantization,
            Field::Device => &mut self.device,
            Field::Operator => &mut self.operator,
        }
    }
}

/// Whether `fuller` only adds to a value: llama-bench states a model's file with no publisher, and
/// some tools a toolkit's number with no name.
fn refines(field: Field, fuller: &str, value: &str) -> bool {
    match field {
        Field::ModelBuild if value.ends_with(".gguf") && !value.contains('/') => {
            fuller.starts_with("sha256:") || fuller.ends_with(&format!("/{value}"))
        }
        Field::Toolkit => fuller.split_once(' ').is_some_and(|(_, number)| number == value),
        _ => false,
    }
}
