//! Whether a commit may be built over what a later commit left in a checkout.

use iron_runner::Config;
use toml::{Table, Value};

use crate::Project;

/// For these, iron asks Cargo, Go or CMake for the program, and they notice every change.
const SELF_TRACKING: [&str; 3] = ["criterion", "go", "google-benchmark"];

/// A user's own command could find a program that only the later commit builds, so there must be
/// none in either `iron.toml`: the working tree's or the commit's.
pub(super) fn is_safe(project: &Project<'_>, commit: &str) -> bool {
    let ours = std::fs::read(project.config.root().join(Config::FILE_NAME));
    let theirs =
        project.repository.as_ref().map(|git| git.read(commit, Config::FILE_NAME.as_ref()));
    match (ours, theirs) {
        (Ok(ours), Some(Ok(theirs))) => {
            has_only_harnesses(&ours) && theirs.as_deref().is_none_or(has_only_harnesses)
        }
        _ => false,
    }
}

fn has_only_harnesses(file: &[u8]) -> bool {
    let is_harness = |bench: &Value| {
        let harness = bench.get("harness").and_then(Value::as_str);
        harness.is_some_and(|name| SELF_TRACKING.contains(&name))
            && bench.get("build").or(bench.get("command")).is_none()
    };
    toml::from_slice::<Table>(file).is_ok_and(|file| {
        let benches = file.get("bench").and_then(Value::as_array);
        !file.contains_key("build") && benches.is_some_and(|all| all.iter().all(is_harness))
    })
}

#[cfg(test)]
mod tests {
    use super::has_only_harnesses;

    #[test]
    fn any_command_of_the_users_own_rules_it_out() {
        let go = "[[bench]]\nname = 'a'\nharness = 'go'\n";
        assert!(has_only_harnesses(go.as_bytes()));
        for other in [
            format!("build = 'make'\n{go}"),
            format!("{go}build = 'make'"),
            format!("{go}command = './bench'"),
            format!("{go}[[bench]]\nname = 'b'\ncommand = 'true'"),
        ] {
            assert!(!has_only_harnesses(other.as_bytes()), "{other}");
        }
    }
}
