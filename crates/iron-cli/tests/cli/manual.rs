//! The examples in the README and in docs/ are run, so that they cannot drift. So are those of the
//! last release, whose commands must keep working, though they may word their output differently.

use std::fs;

use crate::generated::repository_file;
use crate::sandbox::{Run, Sandbox};

fn pages() -> Vec<(String, String)> {
    let names =
        fs::read_dir(repository_file("docs")).unwrap().map(|file| file.unwrap().file_name());
    let names =
        names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    let read = |name: String| (fs::read_to_string(repository_file(&name)).unwrap(), name);
    names
        .chain(["README.md".into(), "baselines/README.md".into()])
        .map(read)
        .map(|(text, name)| (name, text))
        .collect()
}

const FIRST_STEPS: &str = "docs/getting-started.md";

const LAST_RELEASE: &str = "crates/iron-cli/tests/frozen/v0.1";

fn released_pages() -> Vec<(String, String)> {
    let files = fs::read_dir(repository_file(LAST_RELEASE).join("manual")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn transcripts_show_what_iron_prints() {
    run_transcripts(pages().into_iter().filter(|(name, _)| name != FIRST_STEPS).collect());
}

#[test]
#[ignore = "needs Python"]
fn the_first_steps_lead_to_a_failed_gate_and_its_cause() {
    run_transcripts(pages().into_iter().filter(|(name, _)| name == FIRST_STEPS).collect());
}

#[test]
fn the_transcripts_of_the_last_release_still_run() {
    run_transcripts(released_pages());
}

#[test]
fn the_commands_and_flags_of_the_last_release_are_still_there() {
    let sandbox = Sandbox::new();
    let listed = fs::read_to_string(repository_file(LAST_RELEASE).join("flags.txt")).unwrap();
    for (command, flags) in listed.lines().map(|line| line.split_once(':').unwrap()) {
        let args = Vec::from_iter(command.split(' ').skip(1).chain(["-h"]));
        let help = sandbox.iron(&args).exits(0).stdout;
        let options = help.lines().flat_map(|line| line.trim_start().split([' ', ',']).take(3));
        let options = Vec::from_iter(options);
        for flag in flags.split_whitespace() {
            assert!(options.contains(&flag), "`{command} {flag}` is gone");
        }
    }
}

/// A page's `console` blocks are one shell transcript. `$ cat FILE` gives a file its contents, and
/// a line of `…` stands for any output.
fn run_transcripts(pages: Vec<(String, String)>) {
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_iron")).parent().unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let mut commands = 0;
    for (name, page) in pages {
        let sandbox = Sandbox::new();
        let transcript = format!("\n{}", blocks(&page, "console").collect::<String>());
        for step in transcript.split("\n$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            commands += 1;
            if let Some(file) =
                command.strip_prefix("cat ").filter(|file| !sandbox.path(file).exists())
            {
                sandbox.write(file, format!("{}\n", expected.trim_end()));
                continue;
            }
            let run = Run::of(sandbox.command("sh").args(["-c", command]).env("PATH", &path));
            let mut rest = run.stdout.as_str();
            for part in
                expected.split("…\n").map(str::trim).filter(|part| !["", "…"].contains(part))
            {
                let found = rest.find(part.trim_end_matches("\n…"));
                rest = &rest[found.unwrap_or_else(|| {
                    panic!("{name}: `{command}` printed:\n{}{}", run.stdout, run.stderr)
                })..];
            }
            assert!(
                run.code == Some(0) || run.code == Some(1) && command.contains("--strict"),
                "{name}: `{command}`: {}",
                run.stderr
            );
        }
    }
    assert!(commands > 5);
}

#[test]
fn each_toml_example_is_a_valid_iron_toml() {
    for (name, page) in [pages(), released_pages()].concat() {
        let is_config =
            |block: &&str| !block.contains("[dependencies]") && !name.ends_with("catalog.md");
        for block in blocks(&page, "toml").filter(is_config) {
            let parsed = iron_runner::Config::parse(block.as_bytes(), name.as_ref());
            assert!(parsed.is_ok(), "{}", parsed.unwrap_err());
        }
    }
}

#[test]
fn each_rust_example_is_one_that_is_compiled() {
    let page = fs::read_to_string(repository_file("docs/library.md")).unwrap();
    let examples = [
        "gate/examples/gate_branch",
        "gate/examples/save_baseline",
        "ingest/examples/compare_files",
        "gate/examples/find_baseline",
        "runner/examples/own_measure",
    ];
    let blocks: Vec<&str> = blocks(&page, "rust").collect();
    assert_eq!(blocks.len(), examples.len());
    for (block, example) in blocks.into_iter().zip(examples) {
        assert!(
            fs::read_to_string(repository_file(&format!("crates/{example}.rs")))
                .unwrap()
                .ends_with(block),
            "{example}"
        );
    }
}

/// The anchor that GitHub gives each heading. A `#` in a code block starts no heading.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && !['-', '_'].contains(&c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn each_link_between_pages_leads_to_a_file_and_a_heading() {
    for (name, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let own = repository_file(&name);
            let target = if file.is_empty() { own } else { own.with_file_name(file) };
            assert!(target.exists(), "{name}: {link}");
            if !anchor.is_empty() {
                let anchors = anchors(&fs::read_to_string(target).unwrap());
                assert!(anchors.iter().any(|known| known == anchor), "{name}: {link}");
            }
        }
    }
}

#[test]
fn each_source_path_in_the_manual_exists() {
    let mut paths = 0;
    for (name, page) in pages() {
        let prose = page.split("```").step_by(2);
        let quoted = prose.flat_map(|text| text.split('`').skip(1).step_by(2));
        for path in quoted.filter(|text| text.starts_with("crates/")) {
            assert!(repository_file(path).exists(), "{name}: {path}");
            paths += 1;
        }
    }
    assert!(paths > 10);
}
