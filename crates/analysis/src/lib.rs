//! Internal to iron: what is worked out from benchmark results besides a comparison's verdicts.
#![allow(missing_docs)]

mod calibration;
mod findings;
mod forecast;
pub mod pareto;
pub mod profile;
mod race;
mod run_order;
mod standing;

pub use calibration::{Calibration, Floor, calibrate};
pub use findings::{Figure, Findings, ReferenceSummary, Tally, findings};
pub use forecast::{chance_to_decide, foresee};
pub use race::Race;
pub use run_order::run_order_caveats;
