//! NVIDIA GPUs. The driver sits behind [`Gpu`], so that all else is tested without one.

mod card;
mod meter;
mod nvml;
mod select;

use std::sync::Arc;

pub(crate) use card::{Card, Gpu, Throttle};
pub use meter::{GpuMeter, GpuReading};
use nvml::open;
pub use select::GpuSelection;

use crate::error::Error;

/// The GPUs of these selections, or that of iron's own environment if there are none. A benchmark
/// may hide every card on purpose, so it is an error only if no selection has one.
pub(crate) fn open_each(selections: &[GpuSelection]) -> Result<Vec<Arc<dyn Gpu>>, Error> {
    let gpus = Vec::from_iter(selections.iter().filter_map(|selection| open(selection).ok()));
    if gpus.is_empty() {
        return Ok(vec![open(selections.first().unwrap_or(&GpuSelection::inherited()))?]);
    }
    Ok(gpus)
}

#[cfg(test)]
pub(crate) mod fake {
    use std::collections::BTreeSet;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, Mutex};

    use super::card::Sample;
    use super::*;

    #[derive(Debug, Default)]
    pub(crate) struct FakeGpu {
        pub(crate) energy: Mutex<Option<u64>>,
        pub(crate) state: Mutex<Sample>,
        pub(crate) processes: Mutex<BTreeSet<u32>>,
        pub(crate) samples_taken: AtomicUsize,
        pub(crate) is_partitioned: bool,
    }

    impl FakeGpu {
        pub(crate) fn new() -> Arc<Self> {
            Arc::default()
        }
    }

    impl Gpu for FakeGpu {
        fn card(&self) -> Card {
            Card::default()
        }

        fn is_partitioned(&self) -> bool {
            self.is_partitioned
        }

        fn energy_millijoules(&self) -> Option<u64> {
            *self.energy.lock().unwrap()
        }

        fn sample(&self) -> Sample {
            self.samples_taken.fetch_add(1, Ordering::SeqCst);
            self.state.lock().unwrap().clone()
        }

        fn processes(&self) -> BTreeSet<u32> {
            self.processes.lock().unwrap().clone()
        }
    }
}
