//! The pages and schemas in docs/ that are made from the code. `IRON_BLESS=1` rewrites them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

/// A file of the repository, from its top.
pub(crate) fn repository_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

#[track_caller]
fn assert_fresh(name: &str, text: &str) {
    let path = repository_file(name);
    if std::env::var_os("IRON_BLESS").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
    }
    let is_fresh = fs::read_to_string(path).is_ok_and(|found| found == text);
    assert!(is_fresh, "{name} is stale; run `IRON_BLESS=1 cargo test -p iron-cli generated`");
}

#[test]
fn the_schemas_are_those_of_the_types() {
    for (name, schema) in [
        ("envelope", schemars::schema_for!(iron_envelope::Envelope).to_value()),
        ("report", schemars::schema_for!(iron_verdict::Comparison).to_value()),
        ("ranking", schemars::schema_for!(iron_analysis::Race).to_value()),
        ("explain", schemars::schema_for!(iron_analysis::profile::Explanation).to_value()),
        ("iron-toml", iron_runner::Config::schema()),
    ] {
        assert_fresh(&format!("docs/schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}

#[test]
fn irons_own_action_is_the_one_that_init_writes() {
    let sandbox = Sandbox::repository(&[("iron.toml", "")]);
    sandbox.iron(&["init", "--github"]).exits(0);
    for file in fs::read_dir(sandbox.path(".github/actions/iron")).unwrap() {
        let name = format!(".github/actions/iron/{}", file.unwrap().file_name().display());
        assert_fresh(&name, &sandbox.read(&name));
    }
}

/// A crate is packaged by itself, so it needs its own copies.
#[test]
fn each_crate_has_the_licences() {
    for folder in fs::read_dir(repository_file("crates")).unwrap().flatten() {
        for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
            let text = fs::read_to_string(repository_file(name)).unwrap();
            assert_fresh(&format!("crates/{}/{name}", folder.file_name().display()), &text);
        }
    }
}

#[test]
fn the_command_reference_is_the_help_and_each_command_has_an_example() {
    let mut page = "# Commands\n\nThis page is generated from `iron COMMAND -h`.\n".to_owned();
    describe(&Sandbox::new(), &[], &mut page);
    assert_fresh("docs/commands.md", &page);
}

fn describe(sandbox: &Sandbox, command: &[&str], page: &mut String) {
    let help = sandbox.iron(&[command, &["-h"]].concat()).exits(0).stdout;
    let title = [&["iron"], command].concat().join(" ");
    assert!(
        help.split_once("Example").is_some_and(|(_, examples)| examples.contains(&title)),
        "{help}"
    );
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    page.push_str(&format!("\n## {title}\n\n```text\n{}\n```\n", lines.join("\n")));
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        describe(sandbox, &[command, &[name]].concat(), page);
    }
}

#[test]
fn there_are_completions_and_a_man_page_for_each_command() {
    let sandbox = Sandbox::new();
    sandbox.iron(&["completions", "bash"]).exits(0).reports("--allow-dirty");
    sandbox.iron(&["man", "pages"]).exits(0);
    assert!(
        sandbox.read("pages/iron-bench.1").contains("against")
            && sandbox.path("pages/iron.1").exists()
    );
}
