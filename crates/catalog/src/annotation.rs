use serde::{Deserialize, Serialize};

use crate::{CATALOG_VERSION, Error, Runtime, Version};

/// A record that a runtime's release changed its kernels, so that earlier results say less.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
#[non_exhaustive]
pub struct Annotation {
    /// The runtime's canonical name.
    pub runtime: String,
    /// The release that made the change.
    pub version: Version,
    /// What changed.
    pub note: Option<String>,
}

impl Annotation {
    /// An annotation of a release, such as `vLLM v0.7.0`.
    pub fn new(release: &str, note: Option<&str>) -> Result<Self, Error> {
        let note = note.map(str::trim).filter(|note| !note.is_empty());
        let note = note.map(|note| iron_redact::text(note).into_owned());
        match Runtime::parse(release) {
            Runtime { name: Some(runtime), version: Some(version) } if version.is_ordered() => {
                Ok(Self { runtime, version, note })
            }
            _ => Err(Error::NotARelease(release.into())),
        }
    }

    /// Whether this runtime is an earlier version of the annotated one.
    pub fn outdates(&self, runtime: &Runtime) -> bool {
        runtime.name.as_ref() == Some(&self.runtime)
            && runtime.version.as_ref().is_some_and(|version| version.precedes(&self.version))
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    catalog_version: u32,
    change: Change,
    runtime: String,
    version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// The kind of change that a file records. There is only one today. It is stored so that this
/// release refuses a kind from a later release, and does not misread it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Kernels,
}

impl TryFrom<Stored> for Annotation {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        if stored.catalog_version != CATALOG_VERSION {
            return Err(format!("`catalog_version` must be {CATALOG_VERSION}"));
        }
        let release = format!("{} {}", stored.runtime, stored.version);
        Self::new(&release, stored.note.as_deref()).map_err(|error| error.to_string())
    }
}

impl From<Annotation> for Stored {
    fn from(Annotation { runtime, version, note }: Annotation) -> Self {
        let version = version.to_string();
        Self { catalog_version: CATALOG_VERSION, change: Change::Kernels, runtime, version, note }
    }
}
