//! What Cargo says of a workspace and of the programs that it built.

use std::path::PathBuf;

use cargo_metadata::{Message, Metadata};

use iron_process::Error;
use iron_process::Untimed;

/// The flag that has Cargo name its programs on stdout, and still show errors as text.
pub const JSON_MESSAGES: &str = "--message-format=json-render-diagnostics";

/// The variables that tell Cargo where to build.
pub const FOLDER_VARIABLES: [&str; 3] =
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];

/// A program that Cargo built.
#[derive(Debug, Clone)]
pub struct Artifact {
    /// The name of its target.
    pub name: String,
    pub is_bench: bool,
    /// It was built to hold tests or benchmarks.
    pub is_test: bool,
    /// The folder of its package.
    pub package: PathBuf,
    pub file: PathBuf,
}

/// The programs that a build's messages name.
pub fn programs(messages: &[u8]) -> impl Iterator<Item = Artifact> {
    Message::parse_stream(messages).flatten().filter_map(|message| {
        let Message::CompilerArtifact(artifact) = message else { return None };
        Some(Artifact {
            is_bench: artifact.target.is_bench(),
            is_test: artifact.target.is_bench() || artifact.profile.test,
            name: artifact.target.name,
            package: artifact.manifest_path.parent()?.into(),
            file: artifact.executable?.into(),
        })
    })
}

/// The name on a line of `--list`, as libtest prints it and other harnesses copy it.
pub fn listed_benchmark(line: &str) -> Option<String> {
    line.strip_suffix(": benchmark").or(line.strip_suffix(": bench")).map(String::from)
}

/// The workspace around the folder, without its dependencies.
pub fn metadata(untimed: &mut Untimed<'_>) -> Result<Metadata, Error> {
    let words = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
    serde_json::from_slice(untimed.require(words)?.stdout.bytes())
        .map_err(|cause| Error::Invalid(format!("cannot read the Cargo project: {cause}")))
}
