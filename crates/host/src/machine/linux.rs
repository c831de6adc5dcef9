use std::path::Path;

use iron_envelope::context;
use iron_process::procfs::Procfs;

use super::facts::Facts;
use super::{arm, clock, storage};
use crate::system::{Root, field, fields};

/// Words in the firmware's vendor and product names, and the hypervisor that they give away.
const HYPERVISORS: &[(&str, &str)] = &[
    ("KVM", "KVM"),
    ("QEMU", "QEMU"),
    ("VMware", "VMware"),
    ("VirtualBox", "VirtualBox"),
    ("Parallels", "Parallels"),
    ("Xen", "Xen"),
    ("Apple Virtualization", "Apple Virtualization"),
    ("Microsoft Corporation Virtual Machine", "Hyper-V"),
    ("Google Compute Engine", "Google Compute Engine"),
    ("Amazon EC2", "Amazon EC2"),
];

pub(super) fn read(root: &Root, workdir: &Path) -> Facts {
    let cpuinfo = root.text("proc/cpuinfo").unwrap_or_default();
    let kernel = root.text("proc/sys/kernel/osrelease");
    let mut facts = Facts {
        chip: chip(&cpuinfo),
        cores: Some(fields(&cpuinfo, "processor", ':').count()).filter(|&count| count > 0),
        memory_bytes: Procfs(&root.path("proc")).memory("MemTotal"),
        ..Facts::default()
    };
    facts.set(context::CPU_GENERATION, generation(&cpuinfo));
    facts.set(context::OS, os_label(root));
    facts.set(context::STORAGE, storage::describe(root, workdir));
    facts.set("virtualisation", virtualisation(root, &cpuinfo, kernel.as_deref()));
    facts.set("kernel", kernel);
    facts.set("firmware", root.text("sys/class/dmi/id/bios_version"));
    facts.set("microcode", field(&cpuinfo, "microcode", ':'));
    facts.set("governor", Some(clock::governors(root).join(", ")));
    facts.set("turbo", clock::turbo(root).map(|turbo| if turbo.is_on { "on" } else { "off" }));
    facts
}

fn chip(cpuinfo: &str) -> Option<String> {
    // ARM first: where it has a model name at all, that is only "ARMv8 Processor rev 1".
    // Then x86, POWER and RISC-V.
    let named = || ["model name", "cpu", "uarch"].iter().find_map(|key| field(cpuinfo, key, ':'));
    arm::name(cpuinfo).or_else(|| named().map(str::to_owned))
}

/// The family and model of an x86 processor whose name has no model number. Clouds give one such
/// name, like `AMD EPYC`, to several generations.
fn generation(cpuinfo: &str) -> Option<String> {
    let [name, family, model] =
        ["model name", "cpu family", "model"].map(|key| field(cpuinfo, key, ':'));
    let is_number = |word: &str| {
        let is_other = word.contains('.') || word.to_lowercase().contains("core");
        !is_other && word.chars().filter(char::is_ascii_digit).count() > 1
    };
    (!name?.split_whitespace().any(is_number))
        .then_some(format!("family {} model {}", family?, model?))
}

/// The system's name and version. `PRETTY_NAME` is not used, since it changes with each point
/// release.
fn os_label(root: &Root) -> Option<String> {
    let release = root.text("etc/os-release").or_else(|| root.text("usr/lib/os-release"))?;
    let value = |key| field(&release, key, '=').map(|value| value.trim_matches(['"', '\'']));
    let name = value("NAME")?.trim_end_matches(" GNU/Linux");
    Some(format!("{name} {}", value("VERSION_ID").unwrap_or("")))
}

fn virtualisation(root: &Root, cpuinfo: &str, kernel: Option<&str>) -> Option<String> {
    let dmi = |name| root.text(format!("sys/class/dmi/id/{name}")).unwrap_or_default();
    let product = format!("{} {}", dmi("sys_vendor"), dmi("product_name"));
    // Only x86 says outright whether it is a guest.
    let is_guest = field(cpuinfo, "flags", ':').map(|f| f.split(' ').any(|f| f == "hypervisor"));
    let hypervisor = if kernel.is_some_and(|k| k.to_lowercase().contains("microsoft")) {
        Some("WSL")
    } else if is_guest == Some(false) || product.contains(".metal") {
        None
    } else {
        let known = HYPERVISORS.iter().find(|(word, _)| product.contains(word));
        known.map(|(_, name)| *name).or(is_guest.map(|_| "virtual machine"))
    };
    let marks = [".dockerenv", "run/.containerenv", "run/systemd/container"];
    let is_container = marks.iter().any(|mark| root.path(mark).exists());
    match (is_container, hypervisor) {
        (true, Some(hypervisor)) => Some(format!("container on {hypervisor}")),
        (true, None) => Some("container".into()),
        (false, Some(hypervisor)) => Some(hypervisor.into()),
        (false, None) => is_guest.map(|_| "none".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_without_a_model_number_gets_its_generation() {
        let of = |name: &str| {
            generation(&format!("cpu family\t: 25\nmodel\t\t: 17\nmodel name\t: {name}\n"))
        };
        for vague in ["AMD EPYC", "Intel(R) Xeon(R) CPU @ 2.20GHz", "AMD EPYC 64-Core Processor"] {
            assert_eq!(of(vague).as_deref(), Some("family 25 model 17"), "{vague}");
        }
        for exact in ["AMD EPYC 7B12", "Intel(R) Xeon(R) CPU E5-2686 v4 @ 2.30GHz"] {
            assert_eq!(of(exact), None, "{exact}");
        }
    }
}
