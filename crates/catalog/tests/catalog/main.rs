//! Each rule of a catalog, on either side of its threshold.

mod confidence;
mod findings;
mod folder;
mod order;
mod outliers;
mod submitting;

use iron_catalog::{Annotation, Catalog, Details, Field, Intake, Row, Settings, Submission};
use iron_envelope::{Benchmark, Envelope, Metric};
use jiff::ToSpan;
use jiff::civil::{Date, date};

const TODAY: Date = date(2026, 6, 1);

/// One person's report, complete unless a test says otherwise.
#[derive(Debug, Clone)]
struct Report {
    file: Envelope,
    details: Details,
    signer: Option<&'static str>,
}

/// A report of vLLM. Only one with the same speed is the same measurement.
fn report(operator: &str, version: &str, speed: f64) -> Report {
    let metric = Metric::from_value("throughput_tok_per_s", speed);
    let details = Details::default()
        .with_date(TODAY)
        .with(Field::Operator, operator)
        .with(Field::Runtime, format!("vllm {version}"))
        .with(Field::Driver, "550.54")
        .with(Field::Toolkit, "CUDA 12.4")
        .with(Field::Os, "Ubuntu 24.04")
        .with(Field::ModelBuild, "maker/model.safetensors")
        .with(Field::Model, "model-8b")
        .with(Field::Quantization, "fp16")
        .with(Field::Device, "RTX 4090");
    let file = Envelope::new(vec![Benchmark::new("chat").with_metric(metric)]);
    Report { file, details, signer: None }
}

impl Report {
    fn with(self, field: Field, text: &str) -> Self {
        Self { details: self.details.with(field, text), ..self }
    }

    fn without(self, fields: &[Field]) -> Self {
        fields.iter().fold(self, |report, &field| report.with(field, ""))
    }

    fn aged(self, days: i32) -> Self {
        Self { details: self.details.with_date(TODAY - days.days()), ..self }
    }

    fn and(mut self, metric: Metric) -> Self {
        self.file.results[0].metrics.push(metric);
        self
    }

    fn stating(mut self, key: &str, value: &str) -> Self {
        self.file.context.insert(key.into(), value.into());
        self
    }

    fn intake(&self) -> Intake {
        Intake::new(&self.file, self.signer, &self.details).unwrap()
    }

    fn row<'a>(&self, catalog: &'a Catalog) -> &'a Row {
        catalog.row(self.intake().submissions[0].id()).unwrap()
    }
}

fn submissions(reports: &[Report]) -> Vec<Submission> {
    reports.iter().flat_map(|report| report.intake().submissions).collect()
}

fn annotated(reports: &[Report], releases: &[&str]) -> Catalog {
    let annotations = releases.iter().map(|release| Annotation::new(release, None).unwrap());
    Catalog::new(submissions(reports), annotations.collect(), Settings::default(), TODAY)
}

fn catalog(reports: &[Report]) -> Catalog {
    annotated(reports, &[])
}

/// The row of the first report.
fn first(reports: &[Report]) -> Row {
    reports[0].row(&catalog(reports)).clone()
}
