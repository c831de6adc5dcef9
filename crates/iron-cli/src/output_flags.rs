//! The flags that read figures and answers from what two commands print.

use iron_config::{Commands, OutputMetric, parse_fraction};
use iron_envelope::{Kind, Metric};
use iron_verdict::Options;

use crate::error::{Error, Result};
use crate::ui;

/// The name of the one benchmark that two commands make.
const BENCHMARK: &str = "command";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Figures and checks")]
pub(crate) struct FromOutput {
    /// Judge the number in the pattern's first group; several matches are samples of one run
    #[arg(long, value_name = "NAME=REGEX", value_parser = named)]
    metric: Vec<(String, String)>,
    /// The same for a number that is equal in every run, which one pair decides
    #[arg(long, value_name = "NAME=REGEX", value_parser = named)]
    count: Vec<(String, String)>,
    /// Also judge these percentiles of a metric's samples, such as latency=95,99
    #[arg(long, value_name = "NAME=LIST", value_parser = percentiles)]
    percentiles: Vec<(String, Vec<f64>)>,
    /// Fail unless what the pattern finds is equal in every run and on both sides
    #[arg(long, value_name = "NAME=REGEX", value_parser = named)]
    check: Vec<(String, String)>,
    /// Let the numbers in a check differ by this much, as 0.001 or 0.1%
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction, requires = "check")]
    agree_within: Option<f64>,
}

fn named(text: &str) -> std::result::Result<(String, String), &'static str> {
    // A pattern may hold `=` too, so a name with a pattern's syntax is a name that was left out.
    let is_name = |name: &str| !name.is_empty() && !name.contains(['\\', '(', '[', '^', '*', '?']);
    match text.split_once('=') {
        Some((name, value)) if is_name(name.trim()) && !value.is_empty() => {
            Ok((name.trim().to_owned(), value.to_owned()))
        }
        _ => Err("write a name, then `=`, then the value, as in 'speed=([0-9.]+) tokens'"),
    }
}

fn percentiles(text: &str) -> std::result::Result<(String, Vec<f64>), &'static str> {
    let rank = |word: &str| word.trim().trim_start_matches('p').parse().ok();
    let parsed = named(text)
        .ok()
        .and_then(|(name, list)| Some((name, list.split(',').map(rank).collect::<Option<_>>()?)));
    parsed.ok_or("write a metric's name and its percentiles, as in latency=95,99")
}

impl FromOutput {
    /// Each metric records the direction that the options give it, so that saved files have it too.
    pub(crate) fn apply(self, commands: &mut Commands, options: &Options) -> Result<()> {
        for (kind, given) in [(Kind::Measure, self.metric), (Kind::Count, self.count)] {
            for (name, regex) in given {
                let mut metric = OutputMetric::default();
                let names = [BENCHMARK, BENCHMARK, &name];
                metric.better = options.direction_in(&names, &Metric::from_value(&name, 0.0));
                if metric.better.is_none() {
                    let name = iron_render::printable(&name);
                    ui::warn(format!(
                        "{name} will get no verdict; pass --lower-is-better {name} or \
                         --higher-is-better {name}"
                    ));
                }
                (metric.name, metric.regex, metric.kind) = (name, regex, kind);
                commands.metrics.push(metric);
            }
        }
        for (name, ranks) in self.percentiles {
            let metric = commands.metrics.iter_mut().find(|metric| metric.name == name);
            let unknown =
                || Error::new(format!("--percentiles names {name}, and no --metric does"));
            metric.ok_or_else(unknown)?.percentiles.extend(ranks);
        }
        if let Some(fraction) = self.agree_within.filter(|&fraction| fraction >= 1.0) {
            let error = Error::new(format!(
                "--agree-within is {}%, so any answer would agree",
                fraction * 100.0
            ));
            return Err(error.hint("write a percentage with its sign, as in 1%"));
        }
        (commands.checks, commands.agree_within) = (self.check, self.agree_within);
        Ok(())
    }
}
