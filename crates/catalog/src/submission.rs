use std::collections::BTreeMap;
use std::path::PathBuf;

use iron_envelope::{Benchmark, Caveat, Envelope, context};
use serde::{Deserialize, Serialize};

use crate::details::CONTEXT_KEYS;
use crate::sorted::sort_and_dedup;
use crate::{CATALOG_VERSION, Conflict, Details, Error, Field, identity};

/// One result as one person sent it: the content of one file of a catalog.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub(crate) catalog_version: u32,
    pub(crate) id: String,
    /// The key that had signed the file, checked when it was submitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) signer: Option<String>,
    pub(crate) submitted: Details,
    /// Where the submitter overrode the file. The file's own words are the ignored ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) corrections: Vec<Conflict>,
    /// The rest of the file's context.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) context: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) result: Benchmark,
}

/// What a result file gives a catalog.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Intake {
    /// One for each result that is a measurement.
    pub submissions: Vec<Submission>,
    /// The labels of the results that failed, were skipped or have no number.
    pub left_out: Vec<String>,
    /// The details that were not used, because the file says otherwise.
    pub conflicts: Vec<Conflict>,
    /// What the file says that the details replaced. Only `Intake::overriding` has any.
    pub corrections: Vec<Conflict>,
    /// The fields of which the file states several values, and not which result has which.
    pub mixed: Vec<Field>,
}

impl Intake {
    /// Splits a file into submissions. `signer` is the key of its verified signature, and
    /// `details` fill in what it lacks.
    pub fn new(file: &Envelope, signer: Option<&str>, details: &Details) -> Result<Self, Error> {
        Self::split(file, signer, details, false)
    }

    /// As [`new`](Self::new), but `details` also replace what the file says, and each submission
    /// records that. A signed file cannot be corrected, since its key is credited with the row.
    pub fn overriding(
        file: &Envelope,
        signer: Option<&str>,
        details: &Details,
    ) -> Result<Self, Error> {
        let intake = Self::split(file, signer, details, true)?;
        match intake.corrections.first().filter(|_| signer.is_some()) {
            Some(correction) => Err(Error::Signed(correction.about.clone())),
            None => Ok(intake),
        }
    }

    fn split(
        file: &Envelope,
        signer: Option<&str>,
        details: &Details,
        overrides: bool,
    ) -> Result<Self, Error> {
        details.check_lengths()?;
        let file = &*file.redacted();
        let (measured, unusable): (Vec<_>, Vec<_>) = file.results.iter().partition(is_measurement);
        if measured.is_empty() {
            return Err(Error::NoMeasurement);
        }
        let left_out = unusable.into_iter().map(Benchmark::label).collect();
        let mut intake = Self {
            submissions: Vec::new(),
            left_out,
            conflicts: Vec::new(),
            corrections: Vec::new(),
            mixed: Vec::new(),
        };
        let mut header = Envelope::new(Vec::new());
        (header.device, header.timestamp) = (file.device.clone(), file.timestamp);

        for result in measured {
            header.context.clone_from(&file.context);
            let mixed = narrow(&mut header.context, result);
            let mut submitted = Details::stated_in(&header);
            submitted.check_lengths()?;
            let mut corrections = Vec::new();
            if overrides {
                corrections = submitted.correct_with(details);
                intake.corrections.extend_from_slice(&corrections);
            } else {
                intake.conflicts.extend(submitted.fill_from(details));
            }
            let mut context = file.context.clone();
            context.retain(|key, _| {
                let is_detail = key == context::ENGINE_VERSION
                    || CONTEXT_KEYS.iter().any(|(taken, _)| taken == key);
                !is_detail || !header.context.contains_key(key)
            });
            intake.mixed.extend(mixed);
            intake.submissions.push(Submission {
                catalog_version: CATALOG_VERSION,
                id: identity::id(&header, result),
                signer: signer.map(str::to_owned),
                submitted,
                corrections,
                context,
                caveats: file.caveats.clone(),
                result: without_param_notes(result),
            });
        }
        sort_and_dedup(&mut intake.conflicts);
        sort_and_dedup(&mut intake.corrections);
        sort_and_dedup(&mut intake.mixed);
        Ok(intake)
    }
}

/// A file of several models or builds lists them all, as `a, b`. This keeps the one that a result's
/// name states, as llama-bench's do. Any other list is removed, and its field returned.
fn narrow(context: &mut BTreeMap<String, String>, result: &Benchmark) -> Vec<Field> {
    let name = format!(" {} ", result.name);
    let mut mixed = Vec::new();
    for (key, field) in [
        (context::MODEL_ID, Field::Model),
        (context::QUANTIZATION_FORMAT, Field::Quantization),
        (context::MODEL_BUILD, Field::ModelBuild),
        (context::ENGINE_NAME, Field::Runtime),
        (context::ENGINE_VERSION, Field::Runtime),
    ] {
        let Some(list) = context.get(key).filter(|value| value.contains(", ")) else { continue };
        let named = list.split(", ").filter(|item| name.contains(&format!(" {item} ")));
        match named.max_by_key(|item| item.len()).map(str::to_owned) {
            Some(item) => _ = context.insert(key.into(), item),
            None => mixed.extend(context.remove(key).map(|_| field)),
        }
    }
    mixed
}

/// A catalog makes no use of them, and a report's file is named by a hash of its text.
fn without_param_notes(result: &Benchmark) -> Benchmark {
    let mut result = result.clone();
    result.param_notes = None;
    result
}

fn is_measurement(result: &&Benchmark) -> bool {
    result.failure().is_none()
        && !result.unimplemented
        && !result.spared
        && result.metrics.iter().any(|metric| !metric.has_failed() && metric.centre().is_some())
}

impl Submission {
    /// The id of its row, which every submission of the same measurement shares.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What its details replaced in the file.
    pub fn corrections(&self) -> &[Conflict] {
        &self.corrections
    }

    /// Its place within a catalog's folder, and the text to store there. The name is a hash of the
    /// text, so two branches never hold different files under one name.
    pub fn to_file(&self) -> (PathBuf, String) {
        let text = serde_json::to_string_pretty(self).expect("all keys are text") + "\n";
        let name = format!("{}-{}.json", self.id, &identity::digest(&text)[..8]);
        (self.folder().join(name), text)
    }

    pub(crate) fn folder(&self) -> PathBuf {
        [REPORTS, self.id.get(..2).unwrap_or_default()].iter().collect()
    }

    /// A stored file may have been edited by anyone, and its id goes on to name a page.
    pub(crate) fn check(&self) -> Result<(), String> {
        let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        if self.id.len() != identity::ID_LENGTH || !self.id.bytes().all(is_digit) {
            return Err(format!("`id` must be {} hexadecimal digits", identity::ID_LENGTH));
        }
        if !is_measurement(&&self.result) {
            return Err(Error::NoMeasurement.to_string());
        }
        self.submitted.check_lengths().map_err(|error| error.to_string())
    }
}

pub(crate) const REPORTS: &str = "reports";
