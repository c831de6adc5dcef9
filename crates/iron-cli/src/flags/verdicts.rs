//! The flags that say which verdicts are shown and which fail, and the printing of a comparison.

use std::mem::ManuallyDrop;

use clap::{Args, ValueEnum};
use iron_envelope::CaveatKind;
use iron_gate::{Policy, Status};
use iron_render::{Format, Invocation, Sort};
use iron_verdict::{Comparison, Decision, Direction, Verdict};

use super::report::Report;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::ui;

/// What a comparison shows, and which of its verdicts fail.
#[derive(Debug, Args)]
pub(crate) struct Verdicts {
    /// Exit 1 on a regression or a failed row
    #[arg(long, help_heading = "Verdicts")]
    strict: bool,
    /// Exit 1 on these verdicts too
    #[arg(
        long,
        value_name = "VERDICTS",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Verdicts"
    )]
    fail_on: Vec<Fatal>,
    #[command(flatten)]
    pub report: Report<true>,
    /// The order of the rows
    #[arg(long, value_name = "ORDER", default_value = "worst", ignore_case = true)]
    sort: SortOrder,
    /// Show only regressions and failures
    #[arg(long)]
    only_regressions: bool,
    /// Show only improvements
    #[arg(long)]
    only_improvements: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Fatal {
    Missing,
    Inconclusive,
    Unknown,
    New,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum SortOrder {
    Worst,
    Best,
    Delta,
    Name,
}

impl Verdicts {
    /// Whether the exit code rests on the verdicts.
    pub(crate) fn gates(&self) -> bool {
        self.strict || !self.fail_on.is_empty()
    }

    pub(crate) fn policy(&self) -> Policy {
        let verdict = |fatal: &Fatal| match fatal {
            Fatal::Missing => Verdict::Missing,
            Fatal::Inconclusive => Verdict::Inconclusive,
            Fatal::Unknown => Verdict::Unknown,
            Fatal::New => Verdict::New,
        };
        let mut policy = Policy::default();
        (policy.strict, policy.fail_on) = (self.strict, self.fail_on.iter().map(verdict).collect());
        policy
    }

    fn print(&self, comparison: &Comparison, status: Status, invocation: Invocation) -> Result<()> {
        let mut view = self.report.view();
        let invocation =
            Invocation { fatal: self.policy().fatal_verdict(comparison), ..invocation };
        view.sort = match self.sort {
            SortOrder::Worst => Sort::Worst,
            SortOrder::Best => Sort::Best,
            SortOrder::Delta => Sort::Delta,
            SortOrder::Name => Sort::Name,
        };
        let losses = [Verdict::Regression, Verdict::Failed].into_iter();
        view.only.extend(losses.filter(|_| self.only_regressions));
        view.only.extend(self.only_improvements.then_some(Verdict::Improvement));
        // Whoever sends the report elsewhere must still learn that it compares unlike things.
        if !ui::is_report_on_screen() || view.format != Format::Table {
            let unlike = comparison.warnings.iter().filter(|w| w.kind == CaveatKind::Context);
            unlike.for_each(|warning| ui::warn(&warning.message));
        }
        ui::report(&if self.report.is_junit() {
            iron_render::junit(comparison, &self.policy().fail_on, status != Status::Success)
        } else {
            iron_render::comparison_with_steps(comparison, &view, invocation)
        })?;
        if comparison
            .metrics
            .iter()
            .any(|row| row.direction == Direction::Unknown && row.basis.is_some())
        {
            ui::hint(
                "rows with no known direction get no verdict; give it with --lower-is-better or --higher-is-better",
            );
        }
        Ok(())
    }

    /// Prints the comparison and what went wrong, and gives the exit code of the gate's status.
    pub(crate) fn conclude(
        &self,
        outcome: iron_gate::Outcome,
        invocation: Invocation,
    ) -> Result<Exit> {
        // iron is about to exit, so freeing a large suite row by row would be wasted time.
        let comparison = ManuallyDrop::new(outcome.comparison);
        self.print(&comparison, outcome.status, invocation)?;
        match (outcome.base_error, outcome.status, comparison.decision) {
            (Some(error), ..) => Error::from(error).print(),
            (None, Status::Error, Decision::NothingJudged) => {
                let usual =
                    "check that both are of the same benchmarks, and that the filter matches";
                let params = comparison.warnings.iter().find(|w| w.kind == CaveatKind::Workload);
                Error::new(format!("{}, so nothing was judged", comparison.why_nothing_judged()))
                    .hint(params.map_or(usual, |warning| &warning.message))
                    .print();
            }
            (None, Status::Error, _) => {
                Error::new("the base did not build or run, so this is no pass").print()
            }
            (None, ..) => {
                let fatal = self.policy().fatal_verdict(&comparison);
                fatal.inspect(|verdict| {
                    ui::note(format!("failing, because of --fail-on {verdict}"))
                });
            }
        }
        Ok(outcome.status.into())
    }
}
