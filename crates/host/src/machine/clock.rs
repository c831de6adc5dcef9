//! Linux's settings for the processor's clock.

use std::collections::BTreeSet;

use crate::system::Root;

const CPUFREQ: &str = "/sys/devices/system/cpu/cpufreq";

/// The switches for turbo, and the value that turns each off.
const TURBO_SWITCHES: &[(&str, &str)] = &[
    ("/sys/devices/system/cpu/intel_pstate/no_turbo", "1"),
    ("/sys/devices/system/cpu/cpufreq/boost", "0"),
];

pub(crate) struct Turbo {
    pub(crate) is_on: bool,
    pub(crate) switch: &'static str,
    pub(crate) off: &'static str,
}

/// The governors in use, each once.
pub(crate) fn governors(root: &Root) -> Vec<String> {
    let governor = |policy: &String| root.text(format!("{CPUFREQ}/{policy}/scaling_governor"));
    let distinct: BTreeSet<_> = root.list(CPUFREQ).iter().filter_map(governor).collect();
    distinct.into_iter().collect()
}

pub(crate) fn turbo(root: &Root) -> Option<Turbo> {
    TURBO_SWITCHES
        .iter()
        .find_map(|&(switch, off)| Some(Turbo { is_on: root.text(switch)? != off, switch, off }))
}
