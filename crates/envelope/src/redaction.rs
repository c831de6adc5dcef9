//! Takes the secrets out of every text in an envelope.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::{Benchmark, Caveat, Envelope, Values};

impl Envelope {
    /// The envelope as it is saved and compared. A password or token in a name, a param or the
    /// context is replaced by a short hash of it, so rows still match and different values still differ.
    pub fn redacted(&self) -> Cow<'_, Self> {
        let mut envelope = Cow::Borrowed(self);
        let note = self.note.as_deref().and_then(text);
        let (context, caveats) = (values(&self.context), caveats(&self.caveats));
        if note.is_some() || context.is_some() || caveats.is_some() {
            let envelope = envelope.to_mut();
            envelope.note = note.or(envelope.note.take());
            envelope.context.extend(context.into_iter().flatten());
            envelope.caveats = caveats.unwrap_or(std::mem::take(&mut envelope.caveats));
        }
        for (at, result) in self.results.iter().enumerate() {
            if let Cow::Owned(result) = result.redacted() {
                envelope.to_mut().results[at] = result;
            }
        }
        envelope
    }
}

impl Benchmark {
    /// The result as it is saved and compared. See [`Envelope::redacted`].
    pub fn redacted(&self) -> Cow<'_, Self> {
        let mut result = Cow::Borrowed(self);
        if let Some(name) = text(&self.name) {
            result.to_mut().name = name;
        }
        if let Some(variant) = self.variant.as_deref().and_then(text) {
            result.to_mut().variant = Some(variant);
        }
        if let Some(params) = values(&self.params) {
            result.to_mut().params.extend(params);
        }
        if let Some(checks) = values(&self.checks) {
            result.to_mut().checks.extend(checks);
        }
        if let Some(caveats) = caveats(&self.caveats) {
            result.to_mut().caveats = caveats;
        }
        if let Some(notes) = &self.param_notes {
            let (defaults, in_name) = (values(&notes.defaults), values(&notes.in_name));
            if defaults.is_some() || in_name.is_some() {
                let result = result.to_mut();
                // A secret param may stand in the name with nothing there to show what it is.
                for (param, mark) in in_name.iter().flatten() {
                    result.name = result.name.replace(&notes.in_name[param], mark);
                }
                let notes = result.param_notes.get_or_insert_default();
                notes.defaults.extend(defaults.into_iter().flatten());
                notes.in_name.extend(in_name.into_iter().flatten());
            }
        }
        for (at, metric) in self.metrics.iter().enumerate() {
            // k6 puts the tags of a request, such as its address, into a metric's name.
            if let Some(mut name) = text(&metric.name) {
                // Two secrets can share their few digits, but two metrics cannot share a name.
                while result.metric(&name).is_some() {
                    name.push('\'');
                }
                result.to_mut().metrics[at].name = name;
            }
            if let Values::Text(value) = &metric.values
                && let Cow::Owned(value) = iron_redact::value(&metric.name, value)
            {
                result.to_mut().metrics[at].values = Values::Text(value);
            }
        }
        result
    }
}

/// The redacted text, if it held a secret.
fn text(text: &str) -> Option<String> {
    match iron_redact::text(text) {
        Cow::Owned(redacted) => Some(redacted),
        Cow::Borrowed(_) => None,
    }
}

/// The entries that held a secret, redacted, if there are any.
fn values(map: &BTreeMap<String, String>) -> Option<Vec<(String, String)>> {
    let changed = map.iter().filter_map(|(name, value)| match iron_redact::value(name, value) {
        Cow::Owned(redacted) => Some((name.clone(), redacted)),
        Cow::Borrowed(_) => None,
    });
    Some(Vec::from_iter(changed)).filter(|changed| !changed.is_empty())
}

/// All the caveats, redacted, if any held a secret.
fn caveats(caveats: &[Caveat]) -> Option<Vec<Caveat>> {
    let redacted = |caveat: &Caveat| Caveat::new(caveat.kind, iron_redact::text(&caveat.message));
    let has_secret = caveats.iter().any(|caveat| text(&caveat.message).is_some());
    has_secret.then(|| caveats.iter().map(redacted).collect())
}
