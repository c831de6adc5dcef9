use super::saved_files::gzip;
use super::*;

const LIMIT: u64 = 512 << 20;

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(LIMIT + 1).unwrap();
    assert!(matches!(iron_readers::load_bytes(file.path()), Err(Error::TooLarge { .. })));
    assert!(iron_readers::read(file.path()).unwrap_err().to_string().contains("512 MiB"));
}

#[test]
#[cfg(unix)]
fn an_endless_stream_is_refused() {
    let endless = iron_readers::load_bytes(Path::new("/dev/zero"));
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

#[test]
fn json_with_too_many_values_is_refused_by_every_reader_of_it() {
    let ones = "1,".repeat(16_000_000);
    let own = format!(r#"{{"schema_version": 1, "signature": [{ones}1]}}"#);
    let complaints = [
        complaint(format!(r#"[{{"name": "a", "value": 1, "extra": [{ones}1]}}]"#)),
        complaint(&own),
        iron_readers::json_text(own.as_bytes(), "report").unwrap_err().to_string(),
        iron_readers::signature::verify(own.as_bytes(), &[]).unwrap_err().to_string(),
    ];
    assert!(complaints.iter().all(|text| text.contains("16 million values")), "{complaints:?}");
}

#[test]
fn short_lists_count_for_the_room_that_they_take() {
    let lists = format!("[{}1]", "[[[[1]]]],".repeat(1_300_000));
    assert!(iron_readers::json_text(lists.as_bytes(), "a").is_err());
}

#[test]
fn punctuation_inside_text_is_not_counted() {
    let note = format!(r#"\"{}"#, ",:{".repeat(6_000_000));
    assert!(iron_readers::json_text(format!(r#"{{"note": "{note}"}}"#).as_bytes(), "a").is_ok());
}

#[test]
fn an_object_has_at_most_a_million_keys() {
    let keys = r#""a long key":1,"#.repeat(1_000_000);
    assert!(complaint(format!(r#"{{{keys}"b":1}}"#)).contains("1 million keys"));
    assert!(complaint(format!(r#"{{"schema_version":1,{keys}"b":1}}"#)).contains("1 million keys"));
}

#[test]
fn text_is_limited_in_the_number_and_the_length_of_its_lines() {
    assert!(
        complaint(format!("name,value\na,1{}", "\n".repeat(16_000_000))).contains("million lines")
    );
    assert!(complaint(format!("BenchmarkA 1 {}\n", "1 a ".repeat(4 << 20))).contains("16 MiB"));
}

#[test]
fn short_rows_under_a_wide_header_count_as_whole_ones() {
    let table = format!("name,value{}\n{}", ",size".repeat(4000), "a,1\n".repeat(4000));
    assert!(complaint(table).contains("16 million values"));
}

#[test]
fn a_long_name_counts_for_each_row_that_copies_it() {
    let name = "n".repeat(1 << 20);
    let rows = String::from_iter((0..500).map(|row| format!("row{row},1,1\n")));
    assert!(complaint(format!("name,value,{name}\n{rows}")).contains("2 million results"));

    let mut snapshot = parse(format!("name,value,size\n{rows}"));
    snapshot.results[0].name = name;
    assert!(iron_readers::within(&snapshot).unwrap_err().to_string().contains("2 million results"));
}
