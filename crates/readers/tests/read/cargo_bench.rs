//! The harnesses that print their results under `cargo bench`, alone and together.

use iron_envelope::Kind;

use super::*;

const RUNNING: &str = "     Running benches/more.rs (target/release/deps/more-0123456789abcdef)\n";

#[test]
fn one_output_gives_the_rows_of_every_harness() {
    let parts = ["libtest.txt", "gungraun.txt", "criterion.txt", "divan.txt", "gungraun.jsonl"];
    let sorted = |mut labels: Vec<String>| {
        labels.sort();
        labels
    };
    let expected = sorted(parts.iter().flat_map(|name| labels(&fixture(name))).collect());
    let whole = parts.map(text).join("\n");
    let read = parse(&whole);
    assert_eq!(sorted(labels(&read)), expected);
    assert_eq!(failed(&read), failed(&fixture("libtest.txt")));
    assert_eq!(reader(Format::Libtest).read_bytes(whole.as_bytes(), "input").unwrap(), read);
}

#[test]
fn a_criterion_loss_among_libtest_lines_is_caught() {
    let output = |time| {
        parse(format!(
            "test parse ... bench:  1,200 ns/iter (+/- 10)\n\n\
             encode   time:   [{time}.0 µs {time}.1 µs {time}.2 µs]\n"
        ))
    };
    assert_eq!(regressions(&output(10), &output(30)), 1);
}

#[test]
fn a_target_that_crashed_between_benchmarks_gets_a_warning() {
    let read =
        parse(text("criterion.txt") + "error: bench failed, to rerun pass `--bench codec`\n");
    assert!(warnings(&read)[0].contains("a bench target failed"));
}

#[test]
fn criterion_gives_its_estimate_and_the_error_of_its_interval() {
    let read = fixture("criterion.txt");
    assert_eq!(labels(&read), ["encode", "codec::decode::with_a_long_name"]);
    assert_eq!(judged(&read, 0), ["time"]);
    let Values::Summary(time) = &metric(&read, 0, "time").values else { panic!() };
    assert_eq!((time.centre, time.deviation.round(), time.count), (1010.0, 100.0, Some(100)));
    assert_eq!(centre(&read, 1, "time"), 2.5e6);
    let cycles = parse("hash   time:   [90.0 cycles 100.0 cycles 110.0 cycles]\n");
    assert_eq!(metric(&cycles, 0, "value").unit.as_deref(), Some("cycles"));
}

#[test]
fn criterion_rows_that_crashed_or_are_not_finite_have_failed() {
    let crashed = text("criterion.txt") + "Benchmarking last: Warming up for 3.0000 s\n";
    assert_eq!(failed(&parse(crashed)), ["last"]);
    assert_eq!(failed(&edited("criterion.txt", &[("1.0100 µs", "NaN s")])), ["encode"]);
}

#[test]
fn appended_outputs_are_runs_unless_the_target_is_another() {
    let once = text("criterion.txt");
    assert_eq!(runs(&parse(once.repeat(2)), 0, "time").len(), 2);
    assert_eq!(parse(once.clone() + &once.replace("codec-0", "other-0")).results.len(), 4);
    assert_eq!(runs(&parse(text("divan.txt").repeat(3)), 0, "time").len(), 3);
}

#[test]
fn divan_names_a_row_by_its_path_and_judges_the_median() {
    let read = fixture("divan.txt");
    let names = "add fill::8 fill::2000 later needs_device noisy text::zap text::new::String \
                 text::new::Vec<u8>";
    assert_eq!(labels(&read), Vec::from_iter(names.split(' ').map(|n| format!("codec::{n}"))));
    assert_eq!(judged(&read, 2), ["time", "allocations", "allocated"]);
    let figures = ["time", "mean", "allocations", "allocated"].map(|name| centre(&read, 2, name));
    assert_eq!(figures, [162.4, 2022.0, 1.0, 2000.0]);
    assert_eq!((centre(&read, 0, "allocations"), centre(&read, 5, "time")), (0.0, 16.37));
    assert!(read.results[3].unimplemented && read.results[4].unimplemented);
    assert!(failed(&read).is_empty());
}

#[test]
fn a_divan_benchmark_that_panics_has_failed() {
    let whole = text("divan.txt");
    let open = &whole[..whole.find("144 ns").unwrap()];
    let next = "more  fastest │ slowest │ median │ mean │ samples │ iters\n\
                ╰─ a  1 ns │ 3 ns │ 2 ns │ 2 ns │ 5 │ 5\n";
    let panic = "\nthread 'main' panicked at codec.rs:9:1:\n";
    for rest in ["", panic, next, &format!("{panic}{RUNNING}{next}")] {
        let read = parse(format!("{open}{rest}"));
        assert_eq!(failed(&read), ["codec::text::zap"], "{rest}");
        assert_eq!(labels(&read).contains(&"more::a".into()), rest.contains(next));
    }
}

#[test]
fn gungraun_gives_the_new_counts_and_not_its_baselines() {
    let read = fixture("gungraun.txt");
    assert_eq!(labels(&read), ["counts::codec::encode short", "counts::codec::decode"]);
    assert_eq!(judged(&read, 0), ["instructions", "estimated_cycles", "allocated", "allocations"]);
    assert_eq!(centre(&read, 0, "instructions"), 5210.0);
    assert_eq!(metric(&read, 0, "instructions").kind, Kind::Count);
    let summaries = fixture("gungraun.jsonl");
    assert_eq!([0, 1, 2, 3].map(|row| centre(&summaries, row, "instructions")), [5210.0; 4]);
    assert_eq!(centre(&summaries, 2, "allocated"), 640.0);
}

#[test]
fn gungraun_reads_older_text_and_takes_the_total_of_threads() {
    let iai = parse("short\n  Instructions:  1243 (+1.1%)\n\nlong\n  Instructions:  1845\n");
    assert_eq!(
        (labels(&iai), centre(&iai, 1, "instructions")),
        (vec!["short".into(), "long".into()], 1845.0)
    );
    let threads = parse(
        "a::b::c\n|-## pid: 7 thread: 1   |N/A\n| Instructions:  10|N/A  (*********)\n\
         |-## Total\n| Instructions:  30|N/A  (*********)\n",
    );
    assert_eq!(centre(&threads, 0, "instructions"), 30.0);
}

#[test]
fn a_gungraun_name_without_figures_has_failed() {
    let read =
        parse(text("gungraun.txt") + "counts::codec::last big:9\ngungraun_runner: Error: x\n");
    assert_eq!(failed(&read), ["counts::codec::last big"]);
}
