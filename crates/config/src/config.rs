//! `iron.toml`: finding it, reading it, and saying what is wrong with it.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::Envelope;
use iron_host::Target;
use iron_readers::Mapping;
use iron_verdict::{Options, Rule};

use crate::Error;
use crate::commands::{self, Commands};
use crate::file::{Bench, Device, File};
use crate::nearest::nearest;
use crate::values;
use crate::workload::Workload;

/// A project's `iron.toml`, checked.
#[derive(Debug, Clone)]
pub struct Config {
    root: PathBuf,
    text: String,
    /// Its keys.
    pub file: File,
    pub workloads: Vec<Workload>,
    /// Where two commands are compared, the baseline's. The workload has the candidate's.
    pub baseline_command: Option<String>,
}

impl Config {
    /// The name of the file.
    pub const FILE_NAME: &str = "iron.toml";

    /// The nearest `iron.toml` in `folder` or above it, within the same repository.
    pub fn find(folder: &Path) -> Result<Option<Self>, Error> {
        for folder in folder.ancestors() {
            let path = folder.join(Self::FILE_NAME);
            if path.exists() {
                let bytes = fs::read(&path).map_err(|cause| Error::Read { path, cause })?;
                return Self::parse(&bytes, folder).map(Some);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(None)
    }

    /// Reads the contents of an `iron.toml` whose folder is `root`.
    pub fn parse(bytes: &[u8], root: &Path) -> Result<Self, Error> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        // The parser would keep a carriage return inside a command of several lines.
        let text = text.replace("\r\n", "\n");
        let fault = |offset: Option<usize>, cause| Error::File {
            path: root.join(Self::FILE_NAME),
            line: offset
                .map(|offset| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1),
            cause,
        };
        if is_damaged {
            return Err(fault(
                text.find('\u{fffd}'),
                "this is not UTF-8; save the file as that".into(),
            ));
        }
        let file: File = toml::from_str(&text).map_err(|error| {
            fault(error.span().map(|span| span.start), explain(error.message()))
        })?;
        for rule in &file.rule {
            rule.get_ref().check().map_err(|cause| fault(Some(rule.span().start), cause.into()))?;
        }
        let workloads = expand(&file).map_err(|(offset, cause)| fault(Some(offset), cause))?;
        Ok(Self { root: root.to_owned(), text, file, workloads, baseline_command: None })
    }

    /// The same file with other keys.
    pub(crate) fn with_keys(&self, file: File) -> Result<Self, String> {
        let workloads = expand(&file).map_err(|(_, cause)| cause)?;
        Ok(Self { file, workloads, ..self.clone() })
    }

    /// A project of one benchmark in `root`, whose command differs between the sides. More than two
    /// commands make a race, which has a workload for each.
    pub fn of_commands(commands: Commands, root: &Path) -> Result<Self, Error> {
        let rules = commands::rules(&commands).map_err(Error::Invalid)?;
        let Commands { commands, format, formats, output, prepare, timeout, judge, gpu, .. } =
            commands;
        let device = if gpu { Device::Gpu } else { Device::Cpu };
        let file = File { formats, device, timeout: timeout.map(values::Time), ..File::default() };
        let judge = values::Several::List(judge);
        for text in &commands {
            iron_shell::words(text)
                .map_err(|cause| Error::Invalid(format!("`{text}`: {cause}")))?;
        }
        let name = "command".to_owned();
        let bench = Bench { name, format, output, prepare, judge, ..rules };
        let (baseline_command, is_race) = (commands.first().cloned(), commands.len() > 2);
        let mut workloads = Vec::new();
        for (at, command) in commands.into_iter().enumerate().skip((!is_race).into()) {
            let mut workload = Workload::of_command(Bench { command, ..bench.clone() }, &file)
                .map_err(Error::Invalid)?;
            workload.label = if is_race { format!("#{}", at + 1).into() } else { workload.label };
            workloads.push(workload);
        }
        Ok(Self { root: root.to_owned(), text: String::new(), file, workloads, baseline_command })
    }

    /// The JSON Schema of the file.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(File).to_value()
    }

    /// The folder of the file, in which commands run.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it has a benchmark. A file may also only say how to read and judge results.
    pub fn has_benchmarks(&self) -> bool {
        !self.workloads.is_empty()
    }

    /// Whether it is a project's, and not just two commands.
    pub fn is_project(&self) -> bool {
        self.baseline_command.is_none()
    }

    /// The baseline's command and the candidate's, where this is only two commands.
    pub fn commands(&self) -> Option<[&str; 2]> {
        Some([self.baseline_command.as_deref()?, &self.workloads.first()?.command])
    }

    /// Whether both files say the same, comments and layout aside.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.text.parse::<toml::Table>() == other.text.parse()
    }

    /// How many layouts the file asks for. There is no number where iron is to choose.
    pub fn layouts_of(&self, workload: &Workload) -> Option<usize> {
        workload.bench.layouts.or(self.file.layouts)
    }

    /// The chip that does the work.
    pub fn target(&self) -> Target {
        if self.file.device == Device::Gpu { Target::Gpu } else { Target::Cpu }
    }

    /// The branch whose merge-base has the baseline.
    pub fn baseline_ref(&self) -> Option<&str> {
        self.file.baseline_ref.as_deref()
    }

    /// The ignored files that the base's checkout needs.
    pub fn share(&self) -> &[PathBuf] {
        &self.file.share
    }

    /// The public keys, or their files, that a signature must come from.
    pub fn trusted_keys(&self) -> &[String] {
        &self.file.trusted_keys
    }

    /// The project's own formats, for a [`Reader`](iron_readers::Reader).
    pub fn formats(&self) -> &BTreeMap<String, Mapping> {
        &self.file.formats
    }

    /// Its `[[rule]]` tables.
    pub fn rules(&self) -> Vec<Rule> {
        self.file.rule.iter().map(|rule| rule.get_ref().to_rule()).collect()
    }

    /// Adds the file's hot rows and directions to the options, and gives them its rules in place of
    /// any others.
    pub fn extend_options(&self, options: &mut Options) {
        options.rules = self.rules();
        options.hot.extend(&*self.file.hot);
        options.higher_is_better.extend(&*self.file.higher_is_better);
        options.lower_is_better.extend(&*self.file.lower_is_better);
    }

    /// Gives the file's tolerance to each metric of an imported snapshot that has none.
    pub fn apply_tolerance(&self, snapshot: &mut Envelope) {
        let Some(tolerance) = self.file.tolerance else { return };
        for metric in snapshot.results.iter_mut().flat_map(|result| &mut result.metrics) {
            metric.tolerance.get_or_insert(tolerance.0);
        }
    }
}

/// The workloads of every benchmark, or the offset of a faulty one with what is wrong.
fn expand(file: &File) -> Result<Vec<Workload>, (usize, String)> {
    let (mut workloads, mut labels) = (Vec::new(), HashSet::new());
    for bench in &file.bench {
        let fault =
            |cause| (bench.span().start, format!("benchmark {}: {cause}", bench.get_ref().name));
        for workload in Workload::expand(bench.get_ref(), file).map_err(fault)? {
            if !labels.insert(workload.label.clone()) {
                return Err(fault("another has the same name and params".into()));
            }
            workloads.push(workload);
        }
    }
    Ok(workloads)
}

/// Turns serde's list of every known key into the one that was probably meant.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let (true, Some(key)) = (message.starts_with("unknown field"), quoted.next()) else {
        return message.to_owned();
    };
    let is_top_level = Config::schema()["properties"].get(key).is_some();
    match nearest(key, quoted) {
        _ if is_top_level => format!("unknown key `{key}` here; move it above the first [table]"),
        Some(known) => format!("unknown key `{key}`; the nearest known key is `{known}`"),
        None => format!("unknown key `{key}`"),
    }
}
