//! NVIDIA GPUs. The driver sits behind [`Gpu`], so that all else is tested without one.
//!
//! The context gains `gpu_family`, `driver_version`, `gpu_firmware`, `gpu_memory` and
//! `gpu_power_limit`. `driver_cuda_version` is the newest CUDA that the driver supports, and `cpu`
//! is the processor. A thread samples the card ten times a second, and each run gets these figures:
//!
//! - `energy_joules_total` comes from the card's energy counter. Before Volta, it is the sampled
//!   power times the run's length.
//! - `power_avg_w` is that energy divided by the run's length.
//! - `power_peak_w` is the highest sample of instantaneous power. NVML's plain reading is only the
//!   fallback, because on Ampere and later cards, except the A100, it is a mean over one second.
//! - `gpu_clock_mhz` and `gpu_memory_clock_mhz` are the median clocks, and `gpu_temperature_c` is
//!   the highest temperature. These three are recorded but not compared.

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
