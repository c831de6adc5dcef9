//! Links a Go package's benchmarks again, with their functions in other places.

use std::fs;

use crate::build_job::BuildJob;
use crate::link::{Link, Style};
use crate::program::text;

/// The ways that this release of Go has to lay the program out anew, the best first.
pub(super) fn links(job: &mut BuildJob<'_>, build: &[String], package: &str) -> Vec<Link> {
    // A later `-ldflags` replaces an earlier one, so the user's must be repeated.
    let variable = job.untimed.variable("GOFLAGS").unwrap_or_default().to_string_lossy();
    let given = variable.split_whitespace().chain(build.iter().map(String::as_str));
    let given: Vec<&str> = given.flat_map(|word| word.splitn(2, '=')).collect();
    let own = given.windows(2).rfind(|pair| pair[0].trim_start_matches('-') == "ldflags");
    let own = own.map_or("", |pair| pair[1]).to_owned();
    let debug = if job.is_profiled { "-compressdwarf=false" } else { "-w" };
    let with_flags = |flags: &str, output: &str| {
        let last =
            [format!("-ldflags={own} {debug} {flags}"), "-o".into(), output.into(), package.into()];
        [build, &last].concat()
    };
    let help = job.untimed.run(["go", "tool", "link", "-help"], &[]);
    let has_flag = |flag: &str| iron_readers::plain::text(help.stderr.bytes()).contains(flag);
    let folder = job.untimed.folder().to_owned();
    let link =
        |style, flags| Link { style, words: with_flags(flags, "{output}"), folder: folder.clone() };
    let aligned = link(Style::GoAligned, "-funcalign=64 -randlayout={seed}");
    let unaligned = link(Style::GoUnaligned, "-randlayout={seed}");
    if has_flag("-randlayout") {
        return if has_flag("-funcalign") { vec![aligned, unaligned] } else { vec![unaligned] };
    }

    // Go hands its code to the system's linker as one object file, and prints the command.
    let objects = job.build_dir.join(format!("{}.objects", job.file_stem()));
    _ = fs::remove_dir_all(&objects);
    _ = fs::create_dir(&objects);
    let flags = format!("-v -linkmode=external '-tmpdir={}'", text(&objects));
    let words = with_flags(&flags, &text(&objects.join("program")));
    let linked = job.untimed.run(words.iter().map(String::as_str), &[]);
    let log = iron_readers::plain::text(linked.stderr.bytes());
    let command =
        log.lines().find_map(|line| shell_words::split(line.strip_prefix("host link:")?).ok());
    command
        .and_then(|words| Link::replayed(Style::GoShifted, words, &[], &folder))
        .into_iter()
        .collect()
}
