//! The facts about a machine that stay the same from one run to the next.
//!
//! | Key | Example | Source on Linux |
//! |---|---|---|
//! | `device` | `ARM Neoverse-V2` | `/proc/cpuinfo`, or the GPU's driver |
//! | `architecture` | `x86_64` | The target that iron was built for |
//! | `cores` | `16` | The logical processors in `/proc/cpuinfo` |
//! | `usable_cores` | `2` | The affinity and the CPU quota, if they allow fewer than `cores` |
//! | `memory` | `62 GiB` | `/proc/meminfo` |
//! | `os` | `Ubuntu 24.04` | `/etc/os-release`, without the point release |
//! | `kernel` | `6.8.0-45-generic` | `/proc/sys/kernel/osrelease` |
//! | `firmware`, `microcode` | `2.19.1`, `0x2b` | DMI and `/proc/cpuinfo` |
//! | `governor`, `turbo` | `powersave`, `on` | `/sys/devices/system/cpu` |
//! | `virtualisation` | `container on KVM` | DMI, the `hypervisor` flag and the marker files of containers |
//! | `storage` | `Samsung SSD 990 PRO 2TB (ext4)` | The mount under the working folder |
//! | `hardware_fingerprint` | `4a0c8bd0ae8aad8e` | A hash of the chip, the core count, the rounded memory size and the GPU |
//!
//! Two machines of one kind have the same fingerprint. To find the disk, iron follows the mount
//! through partitions, RAID and encryption. Where no disk is visible, it records only the file
//! system.
//!
//! On macOS, `sysctl` gives the chip, the cores, the memory, the OS, the kernel and the
//! virtualisation. On Apple silicon the chip is also the GPU, so `gpu_family` is Metal's name for
//! it, such as `Apple9`, and `driver_version` is the macOS build. On Windows, iron records the
//! chip, the build and the firmware from the registry, and the number of cores.

mod arm;
pub(crate) mod clock;
mod facts;
mod linux;
mod macos;
mod storage;
#[cfg(all(test, unix))]
mod tests;
mod windows;

use std::collections::BTreeMap;
use std::path::Path;

use iron_envelope::context;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::facts::Facts;
use crate::error::Error;
use crate::gpu::{self, Card, GpuSelection};
use crate::system::{Root, one_line};
use crate::target::Target;

const GIB: f64 = (1u64 << 30) as f64;

/// What a later reader needs to know about the machine. What cannot be read is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Machine {
    /// The name of the chip that was asked for.
    pub device: Option<String>,
    /// The GPU's architecture, such as `Hopper` or `Apple7`.
    pub gpu_family: Option<String>,
    /// Everything else, under the keys of an envelope's context.
    pub context: BTreeMap<String, String>,
}

impl Machine {
    /// Reads this machine. `workdir` chooses the disk that is described. The GPU is the first that
    /// one of the `selections` picks, or else the one that iron's own environment does.
    ///
    /// Only [`Target::Gpu`] can fail, or loads the GPU's driver.
    pub fn probe(
        target: Target,
        selections: &[GpuSelection],
        workdir: &Path,
    ) -> Result<Self, Error> {
        let mut facts = if cfg!(target_os = "macos") {
            macos::read()
        } else if cfg!(windows) {
            windows::read()
        } else {
            linux::read(&Root::real(), &workdir.canonicalize().unwrap_or_else(|_| workdir.into()))
        };
        let usable = std::thread::available_parallelism().ok().map(usize::from);
        let is_confined = usable.zip(facts.cores).is_some_and(|(usable, all)| usable < all);
        facts.set("usable_cores", usable.filter(|_| is_confined));
        let needs_card = target == Target::Gpu && !facts.is_also_gpu;
        let card = if needs_card { Some(gpu::open_each(selections)?[0].card()) } else { None };
        Ok(facts.into_machine(card))
    }
}

impl Machine {
    /// The name that its baseline is kept under.
    pub fn chip(&self) -> Option<String> {
        context::chip(self.device.as_deref(), &self.context)
    }
}

impl Facts {
    fn set(&mut self, key: &str, value: Option<impl ToString>) {
        if let Some(value) = value.and_then(|value| one_line(&value.to_string())) {
            self.context.insert(key.into(), value);
        }
    }

    fn into_machine(mut self, card: Option<Card>) -> Machine {
        let chip = self.chip.as_deref().and_then(one_line);
        let gpu = card.as_ref().and_then(|card| one_line(&card.name));
        self.set("architecture", Some(std::env::consts::ARCH));
        self.set("cores", self.cores);
        self.set("memory", self.memory_bytes.map(gibibytes));
        let fingerprint = chip.as_deref().map(|chip| self.fingerprint(chip, gpu.as_deref()));
        self.set(context::HARDWARE_FINGERPRINT, fingerprint);
        let Some(card) = card else {
            return Machine { device: chip, gpu_family: self.gpu_family, context: self.context };
        };
        self.set("cpu", chip);
        self.context.remove(context::CPU_GENERATION);
        self.set(context::DRIVER_VERSION, card.driver);
        self.set("driver_cuda_version", card.driver_cuda);
        self.set("gpu_firmware", card.firmware);
        self.set("gpu_memory", card.memory_bytes.map(gibibytes));
        self.set("gpu_power_limit", card.power_limit_w.map(|watts| format!("{watts:.0} W")));
        Machine { device: gpu, gpu_family: card.family, context: self.context }
    }

    /// Equal for two machines of one kind. Baselines store it, so its recipe must not change.
    fn fingerprint(&self, chip: &str, gpu: Option<&str>) -> String {
        let cores = self.cores.unwrap_or(0);
        let memory = self.memory_bytes.map_or(0, fitted_mebibytes);
        let kind = format!("{chip}\n{cores}\n{memory}\n{}", gpu.unwrap_or(""));
        format!("{:x}", Sha256::digest(kind))[..16].to_owned()
    }
}

fn gibibytes(bytes: u64) -> String {
    let size = bytes as f64 / GIB;
    if size < 2.0 { format!("{size:.1} GiB") } else { format!("{size:.0} GiB") }
}

/// Each kernel reserves a different few per cent of memory, so the size is rounded up to a
/// quarter step between powers of two: 16, 20, 24, 28, 32 GiB.
fn fitted_mebibytes(bytes: u64) -> u64 {
    let size = bytes >> 20;
    size.next_multiple_of((size.next_power_of_two() / 8).max(1))
}
