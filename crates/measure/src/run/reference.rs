//! A reference implementation beside the benchmark: its figures, and whether the two agree.

use std::sync::LazyLock;

use iron_envelope::{Benchmark, Failure, Reference, Values};
use iron_host::digest::short_digest;
use iron_readers::plain;
use regex::Regex;

use super::timed::Answer;
use crate::run::command::Run;
use crate::tools::Tools;
use iron_config::file::Agreement;
use iron_process::RunFault;

/// A number, a word, or one other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\b|\w+|\S")
        .expect("it is valid")
});

/// The figures that get no per cent of reference.
const RESOURCES: [&str; 5] =
    ["cpu_time", "max_rss", "server_cpu_time", "server_total_cpu_time", "server_max_rss"];

/// How much of a wrong answer is quoted.
const LONGEST_QUOTE: usize = 120;

impl Run<'_> {
    /// Runs the benchmark, and its reference if it has one.
    pub(crate) fn with_reference(
        &self,
        goes_first: bool,
        tools: &mut Tools,
    ) -> Result<Answer, RunFault> {
        let command = &self.workload.command;
        let Some(other) = &self.workload.bench.reference else { return self.once(command, tools) };
        let early = goes_first.then(|| self.once(other, tools));
        let mut own = self.once(command, tools)?;
        match early.unwrap_or_else(|| self.once(other, tools)) {
            Ok(reference) => self.set_beside(&mut own, &reference),
            Err(fault) => {
                let fault =
                    RunFault { reason: format!("in the reference, {}", fault.reason), ..fault };
                own.results.iter_mut().for_each(|result| fault.mark(result));
            }
        }
        Ok(own)
    }

    fn set_beside(&self, own: &mut Answer, reference: &Answer) {
        let (workload, within) = (self.workload, self.workload.bench.agree_within);
        for result in &mut own.results {
            let is_twin =
                |other: &&Benchmark| (&other.name, &other.params) == (&result.name, &result.params);
            let Some(twin) = reference.results.iter().find(is_twin) else { continue };
            for metric in &mut result.metrics {
                let theirs =
                    twin.metric(&metric.name).and_then(|m| m.converted_to(metric.unit.as_deref()));
                // The reference's memory says nothing of how fast the benchmark is.
                let is_wanted = !metric.info && !RESOURCES.contains(&metric.name.as_str());
                metric.reference = theirs.filter(|_| is_wanted).map(|theirs| match theirs.values {
                    Values::Runs(runs) => Reference::new(runs),
                    _ => Reference::new(vec![theirs.run_values()]),
                });
                let command = || short_digest(&workload.bench.reference);
                metric.reference.iter_mut().for_each(|own| own.workload = Some(command()));
            }
            for (name, answer) in result.checks.clone() {
                let expected = twin.checks.get(&name).map_or("nothing", String::as_str);
                let difference = first_difference(&answer, expected, within);
                result.correct = Some(difference.is_none() && result.correct != Some(false));
                if let Some([ours, theirs]) = difference {
                    let reason = format!("check {name} is {ours}, but the reference's is {theirs}");
                    result.fail(Failure::Incorrect, reason);
                }
            }
        }
        // Output that holds timings differs from run to run, and needs a check to pick the answer.
        let extractor = &workload.extractor;
        if !extractor.has_checks() && !extractor.reads_figures() && workload.reader.is_none() {
            let [ours, theirs] = [&own.outcome, &reference.outcome].map(|o| o.stdout.bytes());
            let difference = first_difference(&plain::text(ours), &plain::text(theirs), within);
            let is_correct = if within.is_some() { difference.is_none() } else { ours == theirs };
            own.results[0].correct = Some(is_correct);
            if !is_correct {
                let output = difference
                    .map(|[ours, theirs]| format!("{ours}\nbut the reference's has\n{theirs}"));
                let fault =
                    RunFault::new(Failure::Incorrect, "its output differs from the reference's");
                RunFault { output: output.unwrap_or_default(), ..fault }.mark(&mut own.results[0]);
            }
        }
    }
}

/// Both answers from the line where they part, if they do.
fn first_difference(ours: &str, theirs: &str, within: Option<Agreement>) -> Option<[String; 2]> {
    let places = match within {
        _ if ours == theirs => return None,
        None => {
            let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b);
            [same.map(|(c, _)| c.len_utf8()).sum(); 2]
        }
        Some(within) => {
            let (mut left, mut right) = (TOKEN.find_iter(ours), TOKEN.find_iter(theirs));
            loop {
                match (left.next(), right.next()) {
                    (None, None) => return None,
                    (Some(a), Some(b)) if agree(a.as_str(), b.as_str(), within) => {}
                    (a, b) => {
                        break [
                            a.map_or(ours.len(), |a| a.start()),
                            b.map_or(theirs.len(), |b| b.start()),
                        ];
                    }
                }
            }
        }
    };
    Some([(ours, places[0]), (theirs, places[1])].map(|(text, at)| {
        let line = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let start = text.ceil_char_boundary(line.max(at.saturating_sub(LONGEST_QUOTE / 2)));
        let quote: String =
            text[start..].lines().next().unwrap_or("").chars().take(LONGEST_QUOTE).collect();
        if start > line { format!("…{quote}") } else { quote }
    }))
}

fn agree(ours: &str, theirs: &str, within: Agreement) -> bool {
    ours == theirs
        || ours.parse::<f64>().ok().zip(theirs.parse::<f64>().ok()).is_some_and(|(ours, theirs)| {
            theirs.is_finite()
                && (ours - theirs).abs() <= within.absolute.max(within.relative * theirs.abs())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_within_either_bound_and_words_exactly() {
        let within = Some(Agreement { relative: 1e-3, absolute: 1e-6 });
        let differ = |ours, theirs| first_difference(ours, theirs, within);
        assert_eq!(differ("sum=[1000.9, 5e-7]", "sum=[1e3,  0.0]\n"), None);
        assert_eq!(
            differ("ok\nx 1001.1", "ok\nx 1000"),
            Some(["x 1001.1".into(), "x 1000".into()])
        );
        for (ours, theirs) in
            [("sum 1", "total 1"), ("1 2", "1"), ("NaN", "1"), ("1", "inf"), ("a1000", "a1001")]
        {
            assert!(differ(ours, theirs).is_some(), "{ours} and {theirs}");
        }
        assert!(first_difference("1.0", "1.00", None).is_some());
    }
}
