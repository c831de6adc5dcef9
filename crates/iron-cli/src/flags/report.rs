//! The flags that choose the form of a report.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use iron_render::{Format, View};

use crate::ui;

// `IS_GATE` is set for the commands that judge two sides, since only those have a JUnit form.
#[derive(Debug, Args)]
#[command(next_help_heading = "Report")]
pub(crate) struct Report<const IS_GATE: bool = false> {
    /// The form of the report
    #[arg(long, value_name = "FORM", default_value = "table", ignore_case = true)]
    #[arg(value_parser = forms(IS_GATE))]
    report: ReportForm,
    /// Show every row and caveat in full
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ReportForm {
    Table,
    Json,
    Markdown,
    Html,
    Junit,
}

fn forms(is_gate: bool) -> impl TypedValueParser<Value = ReportForm> {
    let listed = |form: &ReportForm| {
        Some(form.to_possible_value()?.hide(matches!(form, ReportForm::Junit) && !is_gate))
    };
    let names = PossibleValuesParser::new(ReportForm::value_variants().iter().filter_map(listed));
    names.try_map(move |name| match ReportForm::from_str(&name, true)? {
        ReportForm::Junit if !is_gate => {
            Err("JUnit reports a gate's passes and failures, which only \
                                        bench, diff, ab and merge have"
                .to_owned())
        }
        form => Ok(form),
    })
}

impl<const IS_GATE: bool> Report<IS_GATE> {
    pub(crate) fn is_junit(&self) -> bool {
        matches!(self.report, ReportForm::Junit)
    }

    pub(crate) fn view(&self) -> View {
        let mut view = ui::view(match self.report {
            ReportForm::Table => Format::Table,
            // JUnit takes no view. Like JSON, it is read by a program.
            ReportForm::Json | ReportForm::Junit => Format::Json,
            ReportForm::Markdown => Format::Markdown,
            ReportForm::Html => Format::Html,
        });
        view.all = self.all;
        view
    }
}
