//! Patches Go's `testing` package while the benchmarks are built, to give them iron's clock and worker.

use std::fs;
use std::path::PathBuf;

use iron_process::Error;

use crate::build_job::BuildJob;
use crate::program::{text, write_support};

/// What is replaced in `testing/benchmark.go`. Of each list, one entry must be found: Go 1.23
/// renamed the timer's clock.
const TIMER_PATCHES: [&[(&str, &str)]; 8] = [
    &[
        ("b.start = time.Now()", "b.start = ironStart()"),
        ("b.start = highPrecisionTimeNow()", "b.start = highPrecisionTime{now: ironStart()}"),
    ],
    &[
        ("time.Since(b.start)", "ironSince(b.start)"),
        ("highPrecisionTimeSince(b.start)", "ironSince(b.start.now)"),
    ],
    &[("\tb.duration = 0\n", "\tb.duration = 0; ironOpenWindow()\n")],
    &[("\tb.previousN = n\n", "\tb.previousN = n; ironCloseWindow()\n")],
    &[(
        "b.result = BenchmarkResult{b.N,",
        "ironReport(b.duration, b.extra); b.result = BenchmarkResult{b.N,",
    )],
    &[(
        "\tif !ok {\n\t\treturn true\n",
        "\tif !ok && (ironSiblingNanos <= 0 || b.chatty != nil) {\n\t\treturn true\n",
    )],
    &[(
        "\tif sub.run1() {\n",
        "\tif !ok { sub.benchTime.n = 1; ironRunSibling(sub.run1) } else if sub.run1() {\n",
    )],
    &[(
        "RunParallel(body func(*PB)) {",
        "RunParallel(body func(*PB)) { ironIsParallel = runtime.GOMAXPROCS(0) > 1;",
    )],
];

/// What is replaced where Go works out a count of iterations. A release may lack any of these.
const SCALING_PATCHES: [(&str, &str); 3] = [
    ("b.duration < d", "ironSpent(b.duration) < d"),
    ("b.duration.Nanoseconds()", "ironSpent(b.duration).Nanoseconds()"),
    ("t := b.Elapsed()", "t := ironSpent(b.Elapsed())"),
];

/// The build's words, with an overlay that adds `clock.go` to the `testing` package. There are none
/// where this release of Go has a timer that iron does not know.
pub(super) fn with_overlay(
    job: &mut BuildJob<'_>,
    plain: &[String],
) -> Result<Option<Vec<String>>, Error> {
    let folders = job.untimed.require(["go", "env", "GOROOT", "GOMODCACHE"])?;
    let folders = iron_readers::plain::text(folders.stdout.bytes()).into_owned();
    #[cfg_attr(not(unix), expect(unused_variables))]
    let Some((root, modules)) = folders.trim().split_once('\n') else { return Ok(None) };
    #[cfg_attr(not(unix), expect(unused_mut))]
    let (mut root, mut words) = (PathBuf::from(root), plain.to_vec());
    // Go refuses to overlay a toolchain that it downloaded, unless that is reached by another path.
    #[cfg(unix)]
    if root.starts_with(modules) {
        let link = job.build_dir.join("goroot");
        _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(&root, &link).map_err(Error::system("link to Go's folder"))?;
        let (variable, go) = (format!("GOROOT={}", text(&link)), text(&link.join("bin/go")));
        words.splice(..1, ["env".into(), "GOTOOLCHAIN=local".into(), variable, go]);
        root = link;
    }
    let testing = root.join("src/testing");
    let source = fs::read_to_string(testing.join("benchmark.go")).ok();
    let Some(patched) = source.and_then(patch_timer).and_then(patch_entry) else { return Ok(None) };
    let mut replaced = serde_json::Map::new();
    for (name, contents) in [
        ("benchmark.go", &*patched),
        ("iron.go", include_str!("clock.go")),
        ("iron_worker.go", include_str!("worker.go")),
    ] {
        // Go would take a file that ends in `.go` for a part of the user's module.
        let file = job.build_dir.join(format!("{name}.overlay"));
        write_support(&file, contents)?;
        replaced.insert(text(&testing.join(name)), text(&file).into());
    }
    let overlay = job.build_dir.join("overlay.json");
    write_support(&overlay, &serde_json::json!({ "Replace": replaced }).to_string())?;
    words.push(format!("-overlay={}", text(&overlay)));
    Ok(Some(words))
}

fn patch_timer(source: String) -> Option<String> {
    let source = SCALING_PATCHES.iter().fold(source, |source, (old, new)| source.replace(old, new));
    TIMER_PATCHES.iter().try_fold(source, |source, patches| {
        let (old, new) = patches.iter().find(|(old, _)| source.contains(old))?;
        Some(source.replace(old, new))
    })
}

/// Sends the call that runs all benchmarks through the worker's loop. No line moves.
fn patch_entry(source: String) -> Option<String> {
    let entry = source.lines().find(|line| line.starts_with("func runBenchmarks(importPath "))?;
    let once = "func() bool { return ironRunOnce(importPath, matchString, benchmarks) }";
    let renamed = entry.replace("runBenchmarks", "ironRunOnce");
    let both = format!("{entry} return ironServe(&labelsOnce, &cpuList, {once}) }}; {renamed}");
    Some(source.replace(entry, &both))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stopped_timer_counts_towards_the_length_of_a_run() {
        let timer = TIMER_PATCHES.map(|patches| patches[0].0).join("\n");
        let patched = patch_timer(timer + "for !b.failed && b.duration < d {").unwrap();
        assert!(patched.ends_with("for !b.failed && ironSpent(b.duration) < d {"));
    }

    #[test]
    fn a_timer_that_is_not_known_in_full_is_left_alone() {
        let timer = TIMER_PATCHES.map(|patches| patches[0].0).join("\n");
        let patched = patch_timer(timer.clone()).unwrap();
        assert!(
            !patched.contains("time.Now")
                && !patched.contains("time.Since")
                && patched.contains("ironCloseWindow")
        );
        assert_eq!(patch_timer(timer.replace("time.Since", "elapsed")), None);
    }
}
