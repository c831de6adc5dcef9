//! Python's own profiler, through a script of iron's.

use std::path::Path;

use serde::Deserialize;

use iron_harness::Sample;

/// The script is also a pytest plugin, and this is its name as a module.
pub(crate) const MODULE: &str = "iron_profile";
pub(crate) const SCRIPT: &str = include_str!("iron_profile.py");

#[derive(Deserialize)]
struct Written {
    iterations: f64,
    stacks: Vec<(Vec<String>, f64)>,
}

/// Where the script or the `-m` is among the words of a command, if Python runs that directly.
pub(crate) fn script_position(words: &[String]) -> Option<usize> {
    let program = Path::new(words.first()?).file_name()?.to_str()?;
    let version = program.trim_end_matches(".exe").strip_prefix("python")?;
    let is_switch = |word: &String| ["-B", "-E", "-O", "-OO", "-s", "-S", "-u"].contains(&&**word);
    let at = 1 + words[1..].iter().position(|word| !is_switch(word))?;
    let is_python = version.chars().all(|c| c.is_ascii_digit() || c == '.');
    (is_python && (words[at] == "-m" || words[at].ends_with(".py"))).then_some(at)
}

/// The samples that the script wrote, and how many iterations they cover. vitest's plugin writes the same.
pub(crate) fn parse(bytes: &[u8]) -> Option<(Vec<Sample>, f64)> {
    let Written { iterations, stacks } = serde_json::from_slice(bytes).ok()?;
    let samples = stacks.into_iter().map(|(stack, cost)| Sample { stack, cost, time: 0.0 });
    Some((samples.collect(), iterations))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_or_a_module_that_python_runs_directly_is_found() {
        let position = |command| script_position(&shell_words::split(command).unwrap());
        assert_eq!(position(".venv/bin/python3.12 -u run.py 5"), Some(2));
        assert_eq!(position("python -m codec"), Some(1));
        for other in ["python -c pass", "python", "python-lint run.py", "sh run.py"] {
            assert_eq!(position(other), None);
        }
    }
}
