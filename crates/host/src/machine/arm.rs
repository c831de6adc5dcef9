//! Names for ARM chips, which Linux identifies only by the numbers of their cores.

use std::collections::BTreeSet;

use crate::system::fields;

const ARM: u32 = 0x41;

const MAKERS: &[(u32, &str)] = &[
    (ARM, "ARM"),
    (0x42, "Broadcom"),
    (0x43, "Cavium"),
    (0x46, "Fujitsu"),
    (0x48, "HiSilicon"),
    (0x4e, "NVIDIA"),
    (0x51, "Qualcomm"),
    (0x61, "Apple"),
    (0x6d, "Microsoft"),
    (0xc0, "Ampere"),
];

/// Baselines are filed under these names: naming a part that had only a number moves its file.
const ARM_PARTS: &[(u32, &str)] = &[
    (0xd03, "Cortex-A53"),
    (0xd04, "Cortex-A35"),
    (0xd05, "Cortex-A55"),
    (0xd07, "Cortex-A57"),
    (0xd08, "Cortex-A72"),
    (0xd09, "Cortex-A73"),
    (0xd0a, "Cortex-A75"),
    (0xd0b, "Cortex-A76"),
    (0xd0c, "Neoverse-N1"),
    (0xd0d, "Cortex-A77"),
    (0xd40, "Neoverse-V1"),
    (0xd41, "Cortex-A78"),
    (0xd42, "Cortex-A78AE"),
    (0xd44, "Cortex-X1"),
    (0xd46, "Cortex-A510"),
    (0xd47, "Cortex-A710"),
    (0xd48, "Cortex-X2"),
    (0xd49, "Neoverse-N2"),
    (0xd4b, "Cortex-A78C"),
    (0xd4c, "Cortex-X1C"),
    (0xd4d, "Cortex-A715"),
    (0xd4e, "Cortex-X3"),
    (0xd4f, "Neoverse-V2"),
    (0xd80, "Cortex-A520"),
    (0xd81, "Cortex-A720"),
    (0xd82, "Cortex-X4"),
    (0xd83, "Neoverse-V3AE"),
    (0xd84, "Neoverse-V3"),
    (0xd85, "Cortex-X925"),
    (0xd87, "Cortex-A725"),
    (0xd8e, "Neoverse-N3"),
];

/// `ARM Neoverse-V2`, or `ARM Cortex-A55 + Cortex-A76` for a chip with two kinds of core.
pub(super) fn name(cpuinfo: &str) -> Option<String> {
    let numbers = |key| {
        fields(cpuinfo, key, ':')
            .filter_map(|n| u32::from_str_radix(n.strip_prefix("0x")?, 16).ok())
    };
    let cores: BTreeSet<_> = numbers("CPU implementer").zip(numbers("CPU part")).collect();
    let mut previous = None;
    let mut names = Vec::new();
    for (maker, part) in cores {
        let part = look_up(if maker == ARM { ARM_PARTS } else { &[] }, part, "part");
        let is_new_maker = previous.replace(maker) != Some(maker);
        let maker = look_up(MAKERS, maker, "ARM implementer");
        names.push(if is_new_maker { format!("{maker} {part}") } else { part });
    }
    (!names.is_empty()).then(|| names.join(" + "))
}

fn look_up(table: &[(u32, &str)], number: u32, what: &str) -> String {
    let known = table.iter().find(|(known, _)| *known == number);
    known.map_or_else(|| format!("{what} {number:#x}"), |(_, name)| (*name).into())
}
