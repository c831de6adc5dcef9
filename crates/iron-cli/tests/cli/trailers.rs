//! `Iron-Accept` trailers, and `--accept` beside them.

use crate::fixture::{project, project_with_baseline};
use crate::sandbox::{Run, Sandbox};

impl Sandbox {
    /// An empty commit whose message has this body.
    fn commit_saying(&self, body: &str) -> String {
        self.git(&["commit", "-q", "--allow-empty", "-m", "Explain", "-m", body]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn gate_as(&self, form: &str) -> Run {
        self.iron(&["bench", "--strict", "--report", form])
    }
}

#[test]
fn every_report_names_the_commit_that_accepted_a_loss() {
    for sandbox in [project(), project_with_baseline()] {
        sandbox.branch_with_encode(1500);
        let commit = sandbox.commit_saying("iron-accept: '*Encode'\nSigned-off-by: Test");
        sandbox.commit(&[]);
        for form in ["table", "markdown", "html", "json"] {
            sandbox.gate_as(form).exits(0).reports(&format!("accepted by commit {}", &commit[..9]));
        }
        assert!(!sandbox.gate_as("json").json()["warnings"].to_string().contains("Iron-Accept"));
        let row = sandbox.gate_as("json").row("BenchmarkEncode", "ns/op");
        assert_eq!(row["verdict"], "regression");
        assert!(row["caveats"].to_string().contains(&commit[..9]), "{row}");
    }
}

#[test]
fn each_trailer_accepts_only_its_own_rows() {
    let sandbox = project();
    sandbox.branch_with_encode(1500);
    sandbox.commit(&[("times", "Encode 1500\nDecode 1500\n")]);
    sandbox.commit_saying("Iron-Accept: BenchmarkEncode");
    sandbox.gate_as("json").exits(1);
    sandbox.commit_saying("Iron-Accept: other\nIron-Accept: *Decode");
    sandbox.gate_as("json").exits(0).reports("matches no row");
}

#[test]
fn a_line_that_accepts_nothing_is_named() {
    for (body, warning) in [
        ("Iron-Accept: Benchmark[", "matches no row"),
        ("Iron-Accept:", "matches no row"),
        ("Iron-Accept: *\n\nIt is slower on purpose.", "is ignored"),
    ] {
        let sandbox = project();
        sandbox.branch_with_encode(1500);
        sandbox.commit_saying(body);
        sandbox.gate_as("json").exits(1).reports(warning);
    }
}

#[test]
fn in_the_merge_of_a_pull_request_only_the_branch_counts() {
    let sandbox = project();
    sandbox.commit_saying("Iron-Accept: *");
    sandbox.branch_with_encode(1500);
    let merge = || {
        sandbox.git(&["switch", "-q", "--detach", "main"]);
        sandbox.git(&["merge", "-q", "--no-ff", "-m", "Merge", "work"]);
    };
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.commit_saying("Iron-Accept: *Encode");
    merge();
    sandbox.gate_as("json").exits(1);

    // The clone ends at main's last commit, and reaches the one before it through the branch.
    sandbox.write(".git/shallow", sandbox.git(&["rev-parse", "main"]) + "\n");
    sandbox.gate_as("json").exits(1).reports("shallow clone");
    std::fs::remove_file(sandbox.path(".git/shallow")).unwrap();

    sandbox.git(&["switch", "-q", "work"]);
    let commit = sandbox.commit_saying("Iron-Accept: *Encode");
    sandbox.commit(&[]);
    merge();
    sandbox.gate_as("json").exits(0).reports(&commit[..9]);
}

#[test]
fn a_flag_that_accepts_nothing_is_named_and_rows_that_gate_come_first() {
    let sandbox = project();
    sandbox.branch_with_encode(1500);
    sandbox.commit(&[("times", "Encode 1500\nDecode 9000\n")]);
    let flags = ["--accept", "Encode", "--accept", "*Decode"];
    let run = sandbox.iron(&[&["bench", "--strict", "--report", "json"][..], &flags].concat());
    let report = run.exits(1).json();
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("`--accept Encode` matches no row"), "{warnings}");
    assert!(!warnings.contains("Decode"), "{warnings}");
    let first_two = [0, 1].map(|at| report["metrics"][at]["benchmark"].clone());
    assert_eq!(first_two, ["BenchmarkEncode", "BenchmarkDecode"]);
}
