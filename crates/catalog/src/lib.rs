//! Internal to iron: a catalog of many people's results, how far to trust each, and which releases
//! are slower.
//!
//! Within each configuration, iron compares the median speed of each version of a runtime with that
//! of the version before. A row's speeds are its throughput and its typical latency, as far as it
//! has them. The latency is left out if the server dropped requests.
//!
//! Versions are ordered by number, with the stages of PEP 440. So `0.6.4rc1`, `0.6.4`,
//! `0.6.4.post1` and `0.6.10` are in order, as are llama.cpp's `b3421` and `b10000`. A local tag
//! such as `+cu124` is ignored. A commit has no place in that order, so it takes no part in
//! findings.
//!
//! ```
//! use iron_catalog::{Catalog, Details, Field, Intake, Settings, Status};
//! use iron_envelope::{Benchmark, Envelope, Metric};
//!
//! let mut submissions = Vec::new();
//! for (runtime, speed) in [("vLLM v0.6.4", 100.0), ("vllm 0.6.10", 80.0)] {
//!     let metric = Metric::from_value("throughput_tok_per_s", speed);
//!     let file = Envelope::new(vec![Benchmark::new("chat").with_metric(metric)]);
//!     let details = Details::default().with(Field::Runtime, runtime);
//!     submissions.extend(Intake::new(&file, None, &details)?.submissions);
//! }
//! let catalog = Catalog::new(submissions, Vec::new(), Settings::default(), "2026-01-01".parse()?);
//! let finding = &catalog.findings()[0];
//! assert_eq!((finding.status, finding.to.as_str()), (Status::Candidate, "0.6.10"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Only what people submitted is stored. All else is worked out when a catalog is opened, from the
//! set of its files, so the order of submission changes nothing. This crate knows nothing of
//! processes, rendering or the clock.

mod annotation;
mod catalog;
mod cluster;
mod confidence;
mod details;
mod error;
mod field;
mod filter;
mod findings;
mod folder;
mod identity;
mod outlier;
mod rating;
mod reproduction;
mod row;
mod settings;
mod sorted;
mod speed;
mod submission;
mod text;

pub use annotation::Annotation;
pub use catalog::Catalog;
pub use confidence::{Confidence, Reason, Tier};
pub use details::{Conflict, Details};
pub use error::Error;
pub use field::Field;
pub use filter::Filter;
pub use findings::{Coverage, Difference, Finding, Status};
pub use folder::{Folder, Stored};
pub use outlier::{Outlier, OutlierKind};
pub use row::{Configuration, Inherited, Row};
pub use settings::Settings;
pub use speed::Speed;
pub use submission::{Intake, Submission};
pub use text::{Runtime, Version};

/// The newest version of a catalog's files that this release reads and writes.
pub(crate) const CATALOG_VERSION: u32 = 1;
