//! NVIDIA's management library, loaded at run time so that iron works without it.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::enums::device::{DeviceArchitecture, SampleValue};
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::structs::device::FieldId;
use nvml_wrapper::sys_exports::field_id::NVML_FI_DEV_POWER_INSTANT;
use nvml_wrapper::{Device, Nvml, cuda_driver_version_major, cuda_driver_version_minor};

use super::card::{Card, Gpu, Sample, Throttle};
use super::select::{self, GpuSelection, Listed};
use crate::error::Error;

/// Starting the library is slow, so it is done once.
static LIBRARY: LazyLock<Result<Nvml, Error>> = LazyLock::new(|| {
    Nvml::init().map_err(|error| match error {
        NvmlError::LibloadingError(_) => Error::NoGpu("NVIDIA's driver is not installed".into()),
        other => Error::NoGpu(other.to_string()),
    })
});

/// The card, or the MIG instance, that a program with this selection calls device 0.
pub(crate) fn open(selection: &GpuSelection) -> Result<Arc<dyn Gpu>, Error> {
    let library = LIBRARY.as_ref().map_err(Error::clone)?;
    let cards = list(library).map_err(|error| Error::NoGpu(error.to_string()))?;
    let visible = selection.visible.as_deref();
    let uuid = select::first(&cards, visible, selection.order.as_deref())?;
    match library.device_by_uuid(uuid) {
        Ok(device) => Ok(Arc::new(device)),
        Err(NvmlError::NotFound | NvmlError::InvalidArg) => {
            Err(Error::NoneSelected(visible.unwrap_or_default().into()))
        }
        Err(error) => Err(Error::NoGpu(error.to_string())),
    }
}

fn list(library: &'static Nvml) -> Result<Vec<Listed>, NvmlError> {
    let mut cards = Vec::new();
    for index in 0..library.device_count()? {
        match library.device_by_index(index) {
            Ok(device) => {
                // CUDA does not number a partitioned card as it does a whole one of that name.
                let mode = if device.is_partitioned() { " with MIG" } else { "" };
                cards.push(Listed { name: device.name()? + mode, uuid: device.uuid()? });
            }
            // A card that a job scheduler withholds is not numbered by CUDA either.
            Err(NvmlError::NoPermission) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(cards)
}

impl Gpu for Device<'static> {
    fn card(&self) -> Card {
        let family = self.architecture().ok().filter(|a| *a != DeviceArchitecture::Unknown);
        let cuda = |v| format!("{}.{}", cuda_driver_version_major(v), cuda_driver_version_minor(v));
        Card {
            name: self.name().unwrap_or_default(),
            family: family.map(|family| family.to_string()),
            driver: self.nvml().sys_driver_version().ok(),
            driver_cuda: self.nvml().sys_cuda_driver_version().ok().map(cuda),
            firmware: self.vbios_version().ok(),
            memory_bytes: self.memory_info().ok().map(|memory| memory.total),
            power_limit_w: self.enforced_power_limit().ok().map(watts),
        }
    }

    fn is_partitioned(&self) -> bool {
        // The handle of an instance has no mode of its own to report.
        self.mig_mode().is_ok_and(|mode| mode.current != 0)
            || self.uuid().is_ok_and(|uuid| uuid.starts_with("MIG-"))
    }

    fn energy_millijoules(&self) -> Option<u64> {
        self.total_energy_consumption().ok()
    }

    fn sample(&self) -> Sample {
        Sample {
            power_w: instant_power(self).or_else(|| self.power_usage().ok()).map(watts),
            clock_mhz: self.clock_info(Clock::SM).ok().map(f64::from),
            memory_clock_mhz: self.clock_info(Clock::Memory).ok().map(f64::from),
            temperature_c: self.temperature(TemperatureSensor::Gpu).ok().map(f64::from),
            throttles: self.current_throttle_reasons().map(throttles).unwrap_or_default(),
        }
    }

    fn processes(&self) -> BTreeSet<u32> {
        let lists = [self.running_compute_processes(), self.running_graphics_processes()];
        lists.into_iter().flatten().flatten().map(|process| process.pid).collect()
    }
}

/// Since Ampere the plain power reading is a mean over one second, which would hide peaks.
fn instant_power(device: &Device) -> Option<u32> {
    let mut fields = device.field_values_for(&[FieldId(NVML_FI_DEV_POWER_INSTANT)]).ok()?;
    match fields.pop()?.ok()?.value.ok()? {
        SampleValue::U32(milliwatts) => Some(milliwatts),
        _ => None,
    }
}

fn watts(milliwatts: u32) -> f64 {
    f64::from(milliwatts) / 1e3
}

fn throttles(reasons: ThrottleReasons) -> Vec<Throttle> {
    use ThrottleReasons as Reason;
    [
        (Reason::SW_THERMAL_SLOWDOWN | Reason::HW_THERMAL_SLOWDOWN, Throttle::Heat),
        (Reason::SW_POWER_CAP, Throttle::PowerLimit),
        (Reason::HW_SLOWDOWN | Reason::HW_POWER_BRAKE_SLOWDOWN, Throttle::Hardware),
    ]
    .into_iter()
    .filter_map(|(bits, throttle)| reasons.intersects(bits).then_some(throttle))
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_or_locked_card_is_not_throttled() {
        let harmless = ThrottleReasons::GPU_IDLE | ThrottleReasons::APPLICATIONS_CLOCKS_SETTING;
        assert_eq!(throttles(harmless), []);
        assert_eq!(throttles(harmless | ThrottleReasons::SW_THERMAL_SLOWDOWN), [Throttle::Heat]);
    }
}
