use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

pub(crate) fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    let files = FIXTURES.iter().map(|(name, _)| (*name, text(name)));
    for (name, clean) in files.chain([("envelope", fixture("jmh.json").to_json())]) {
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let coloured = clean.lines().map(|line| format!("\x1b[1;32m{line}\x1b[0m\n"));
        let titled = format!("Benchmark results, night 3\n[INFO] starting\n\n{clean}\n");
        for (way, bytes) in [
            ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
            ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
            ("BOM and CRLF", windows.into_bytes()),
            ("CR", clean.replace('\n', "\r").into_bytes()),
            ("colour", coloured.collect::<String>().into_bytes()),
            ("title", titled.into_bytes()),
            ("fenced", format!("```\n{clean}\n```\n").into_bytes()),
            ("no last newline", clean.trim_end().into()),
            ("gzip", gzip(clean.as_bytes())),
        ] {
            assert_eq!(try_parse(bytes).ok(), Some(parse(&clean)), "{name}, {way}");
        }
    }
}

#[test]
fn log_lines_between_rows_change_nothing() {
    for name in ["go.txt", "libtest.txt", "llama.txt", "llama.jsonl", "sglang.jsonl"] {
        let logged = text(name).replace('\n', "\n[12:00:01] WARN cache is cold, 3 of 4 {x=1}\n");
        assert_eq!(parse(logged), fixture(name), "{name}");
    }
}

#[test]
fn field_names_may_be_in_any_case() {
    let upper = [("results", "Results"), ("command", "COMMAND"), ("times", "Times")];
    assert_eq!(edited("hyperfine.json", &upper), fixture("hyperfine.json"));
}

#[test]
fn numbers_may_be_quoted_and_lines_may_be_a_list() {
    let quoted = [("64.71", "\"64.71\""), ("0.9", "\"0,9\"")];
    assert_eq!(edited("flat.json", &quoted), fixture("flat.json"));
    assert_eq!(edited("google.json", &[("64.0", "\"64\"")]), fixture("google.json"));
    let list = format!("[{}]", text("sglang.jsonl").trim_end().replace('\n', ","));
    assert_eq!(parse(list), fixture("sglang.jsonl"));
}

#[test]
fn bytes_that_are_not_text_are_pointed_out() {
    assert!(
        warnings(&parse(b"name,value,unit\na,1,\xb5s\n"))[0].contains("save the file as UTF-8")
    );
    let unmarked = utf16(&text("go.txt"), u16::to_le_bytes);
    assert!(complaint(unmarked).contains("UTF-16 without a byte-order mark"));
}

#[test]
fn a_truncated_document_is_an_error_wherever_it_was_cut() {
    for name in ["action.json", "bmf.json", "hyperfine.json", "snapshot.json", "vllm.json"] {
        let whole = text(name);
        for length in 1..whole.trim_end().len() {
            let message = complaint(&whole[..length]);
            assert!(
                message.starts_with("input: line ") && message.contains("truncated"),
                "{message}"
            );
        }
    }
    let packed = gzip(text("go.txt").as_bytes());
    assert!(complaint(&packed[..packed.len() / 2]).contains("truncated"));
}

#[test]
fn other_input_is_refused_with_the_next_step() {
    for (input, advice) in [
        ("hello\n", "--format"),
        (r#"{"name": "app", "scripts": {}}"#, "[formats.NAME]"),
        ("std dev   low std dev   high std dev\n", "--reporter xml"),
        (r#"{"iters": [1], "times": [2]}"#, "target/criterion"),
        ("  Time (mean ± σ):  1 ms\n", "--export-json"),
        ("[{\"name\": \"a\",\n \"value\": 1,}]", "line 2, column 13: invalid JSON: trailing comma"),
        (r#"{"schema_version": 9, "results": []}"#, "upgrade iron"),
        (r#"{"schema_version": 1, "results": [{"name": 5}]}"#, "input: results[0].name: "),
    ] {
        assert!(complaint(input).contains(advice), "{}", complaint(input));
        assert!(!try_parse(input).unwrap_err().is_empty_result());
    }
    let missing = iron_readers::read("no/such.json").unwrap_err();
    assert!(missing.to_string().starts_with("cannot read no/such.json: "));
}

#[test]
fn input_that_holds_no_rows_is_an_empty_result() {
    for input in [
        " \n",
        "[]",
        "{}",
        r#"{"results": []}"#,
        r#"{"context": {}, "benchmarks": []}"#,
        "PASS\nok  \texample.com/demo\t0.1s\n",
        "running 0 tests\ntest result: ok. 0 passed\n",
        "name,value,unit\n",
        &Envelope::new(Vec::new()).to_json(),
    ] {
        assert!(try_parse(input).unwrap_err().is_empty_result(), "{input}");
    }
}
