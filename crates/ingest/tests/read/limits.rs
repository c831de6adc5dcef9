use super::saved_files::gzip;
use super::*;

const LIMIT: u64 = 512 << 20;

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(LIMIT + 1).unwrap();
    assert!(matches!(iron_ingest::load_bytes(file.path()), Err(Error::TooLarge { .. })));
    assert!(iron_ingest::read(file.path()).unwrap_err().to_string().contains("512 MiB"));
}

#[test]
#[cfg(unix)]
fn an_endless_stream_is_refused() {
    let endless = iron_ingest::load_bytes(Path::new("/dev/zero"));
    assert!(matches!(endless, Err(Error::TooLarge { .. })));
}

#[test]
fn the_limit_holds_after_unpacking() {
    let bomb = gzip(&vec![0; 1 << 20]).repeat(513);
    assert!(matches!(try_parse(bomb), Err(Error::TooLarge { .. })));
}

#[test]
fn nesting_stops_at_128_levels() {
    let nested = |depth: usize| {
        let inside = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
        format!(r#"{{"a": 1, "b": 2, "c": {inside}}}"#)
    };
    assert!(try_parse(nested(128)).is_ok());
    for deep in [nested(129), "[".repeat(1 << 20), "{\"a\":".repeat(1 << 18)] {
        assert!(complaint(deep).contains("more than 128 levels"));
    }
}

#[test]
fn many_bad_rows_are_counted_and_not_listed() {
    let csv = parse(format!("name,value\na,1\n{}", ",2\n".repeat(500)));
    assert_eq!(warnings(&csv)[10..], ["490 more places were not read"]);
}

#[test]
fn a_file_holds_at_most_a_thousand_whole_runs() {
    assert_eq!(runs(&parse("{\"a\": 1}\n".repeat(1000)), 0, "a").len(), 1000);
    assert!(complaint("{\"a\": 1}\n".repeat(1001)).contains("more than 1000 runs"));
}
