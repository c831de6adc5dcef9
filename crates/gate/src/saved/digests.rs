//! Hashes that tell one comparison of two commands from another. Saved comparisons hold them, so
//! what goes into them must not change. A command may hold a secret, so its text is never stored.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use iron_build::Site;
use iron_config::Config;
use iron_host::digest::{digest_of_file, short_digest};
use sha2::{Digest, Sha256};

use super::inputs::is_script;

/// The name of each digest, with the words for it in an error. Differences are reported in this order.
pub(super) const DIGESTS: [(&str, &str); 11] = [
    ("machine", "it was measured on another machine"),
    ("baseline_command", "it was measured with another command as the baseline"),
    ("candidate_command", "it was measured with another command as the candidate"),
    ("baseline_program", "the program that the baseline's command starts has changed since"),
    ("candidate_program", "the program that the candidate's command starts has changed since"),
    ("format", "it was measured with another --format"),
    ("output", "it was measured with another --output"),
    ("prepare", "it was measured with another --prepare"),
    ("judge", "it was measured with another --judge"),
    ("metrics", "it was measured with another --metric, --count or --percentiles"),
    ("checks", "it was measured with another --check"),
];

/// A hash of each thing that decides what the runs of two commands measure.
pub(super) fn digests(config: &Config) -> BTreeMap<String, String> {
    let (Some([old, new]), [workload]) = (config.commands(), &config.workloads[..]) else {
        return BTreeMap::new();
    };
    let bench = &workload.bench;
    let metrics = bench.metrics.iter().map(|(name, m)| (name, &m.regex, m.kind, &*m.percentiles));
    let checks = bench.checks.iter().map(|(name, check)| (name, &check.regex));
    let judged: BTreeSet<&String> = bench.judge.iter().collect();
    let digests = [
        ("baseline_command", short_digest(&old.trim())),
        ("candidate_command", short_digest(&new.trim())),
        ("baseline_program", digest_of_program(config, old)),
        ("candidate_program", digest_of_program(config, new)),
        ("format", short_digest(&bench.format)),
        ("output", short_digest(&bench.output)),
        ("prepare", short_digest(&bench.prepare)),
        ("judge", short_digest(&judged)),
        ("metrics", short_digest(&Vec::from_iter(metrics))),
        ("checks", short_digest(&Vec::from_iter(checks))),
    ];
    digests
        .into_iter()
        .chain(machine_digest().map(|digest| ("machine", digest)))
        .map(|(key, digest)| (key.to_owned(), digest))
        .collect()
}

/// The contents of the program that a command starts, and of the script that it gives it.
fn digest_of_program(config: &Config, command: &str) -> String {
    let place = Site::new(config.root()).top([]);
    let files =
        iron_shell::words(command).map(|words| iron_measure::programs(place.launch(words, None)));
    let files = files.iter().flatten().enumerate().filter(|(at, file)| *at == 0 || is_script(file));
    short_digest(&Vec::from_iter(files.map(|(_, file)| digest_of_file(file).ok())))
}

/// Tells apart two Linux machines of one kind. The id itself is meant to stay on its machine.
fn machine_digest() -> Option<String> {
    let id = fs::read("/etc/machine-id").ok().filter(|id| !id.trim_ascii().is_empty())?;
    let digest = Sha256::new().chain_update("iron ab").chain_update(id.trim_ascii()).finalize();
    Some(format!("{digest:x}")[..16].to_owned())
}
