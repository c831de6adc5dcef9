use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use iron_envelope::Shard;
use iron_readers::Leftovers;
use tempfile::tempdir;

use super::saved_files::utf16;
use super::*;

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let file = folder.join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// Writes a criterion result, and returns its file of samples.
fn measure(tree: &Path, name: &str, time: f64) -> PathBuf {
    write(tree, &format!("{name}/new/benchmark.json"), format!(r#"{{"full_id": "{name}"}}"#));
    write(tree, &format!("{name}/new/sample.json"), format!(r#"{{"iters":[1],"times":[{time}]}}"#))
}

fn read_new(path: &Path, leftovers: &Leftovers) -> Result<Envelope, Error> {
    Reader::default().read_new(path, leftovers)
}

#[test]
fn a_criterion_tree_gives_its_latest_results_or_a_named_baseline() {
    let latest = fixture("criterion");
    assert_eq!(labels(&latest), ["codec/encode a/b"]);
    assert_eq!(runs(&latest, 0, "time"), [[100.0, 110.0, 120.0]]);
    assert_eq!(metric(&latest, 0, "time").unit.as_deref(), Some("ns"));
    assert_eq!(runs(&fixture("criterion@main"), 0, "time"), [[200.0, 220.0, 240.0]]);
    assert_eq!(fixture("criterion/codec/encode_a_b/main"), fixture("criterion@main"));
    let unknown = iron_readers::read(path("criterion@other")).unwrap_err().to_string();
    assert!(unknown.contains("no baseline is named `other`"), "{unknown}");
}

#[test]
fn a_damaged_criterion_result_fails_alone_and_an_old_one_is_marked() {
    let tree = tempdir().unwrap();
    let yesterday = SystemTime::now() - Duration::from_secs(86400);
    let old = File::options().write(true).open(measure(tree.path(), "a", 1.0));
    old.unwrap().set_modified(yesterday).unwrap();
    measure(tree.path(), "b", 1.0);
    fs::write(measure(tree.path(), "c", 1.0), "{\"iters\": [1").unwrap();
    let read = iron_readers::read(tree.path()).unwrap();
    assert!(read.results[0].caveats[0].message.contains("left over"));
    assert!(read.results[1].caveats.is_empty());
    assert_eq!(failed(&read), ["c"]);
    assert!(warnings(&read)[0].contains("sample.json"));
}

#[test]
fn half_a_criterion_result_is_still_a_row() {
    let tree = tempdir().unwrap();
    measure(tree.path(), "a", 1.0);
    fs::remove_file(measure(tree.path(), "b/64", 2.0).with_file_name("benchmark.json")).unwrap();
    write(tree.path(), "c/new/benchmark.json", r#"{"full_id": "c", "directory_name": "c"}"#);
    let read = iron_readers::read(tree.path()).unwrap();
    assert_eq!(labels(&read), ["a", "b/64", "c"]);
    assert_eq!((centre(&read, 1, "time"), failed(&read)), (2.0, vec!["c".into()]));
    assert!(warnings(&read)[0].contains("benchmark.json was not read"));
}

#[test]
fn files_or_trees_in_a_folder_are_runs() {
    let folder = tempdir().unwrap();
    for n in [1, 2] {
        write(folder.path(), &format!("{n}.txt"), format!("BenchmarkA 1 {n} ns/op"));
    }
    write(folder.path(), "README.md", "Notes");
    write(folder.path(), ".DS_Store", [0, 1]);
    write(folder.path(), "old/1.txt", "BenchmarkA 1 9 ns/op");
    let read = iron_readers::read(folder.path()).unwrap();
    assert_eq!(runs(&read, 0, "ns/op"), [[1.0], [2.0]]);
    assert_eq!(warnings(&read)[0], "README.md was passed over: it holds no results");
    assert!(warnings(&read)[1].contains("1.txt was passed over: only the files nearest the top"));
    assert_eq!(warnings(&read).len(), 2);
    for crashed in ["", "Segmentation fault"] {
        let file = write(folder.path(), "3.txt", crashed);
        let error = iron_readers::read(folder.path()).unwrap_err().to_string();
        assert!(error.contains("3.txt") && !error.contains("docs/"), "{error}");
        fs::remove_file(file).unwrap();
    }
    write(folder.path(), "3.json", "{\"a\": ");
    assert!(iron_readers::read(folder.path()).unwrap_err().to_string().contains("3.json: line 1"));

    let trees = tempdir().unwrap();
    assert!(iron_readers::read(trees.path()).unwrap_err().is_empty_result());
    measure(&trees.path().join("1"), "a", 1.0);
    measure(&trees.path().join("2"), "a", 2.0);
    assert_eq!(runs(&iron_readers::read(trees.path()).unwrap(), 0, "time"), [[1.0], [2.0]]);
}

#[test]
fn results_that_a_folder_holds_and_does_not_give_are_named() {
    let folder = tempdir().unwrap();
    write(folder.path(), "1.txt", "BenchmarkA 1 5 ns/op");
    write(folder.path(), "._1.txt", [0, 5]);
    write(folder.path(), ".2.txt", "BenchmarkA 1 9 ns/op");
    let read = iron_readers::read(folder.path()).unwrap();
    assert_eq!(
        warnings(&read),
        [".2.txt was passed over: hidden files and broken links are not read"]
    );

    measure(&folder.path().join("criterion"), "a", 1.0);
    let read = iron_readers::read(folder.path()).unwrap();
    assert_eq!(labels(&read), ["a"]);
    assert!(warnings(&read)[0].starts_with("1.txt was passed over"));
}

#[test]
fn shards_join_only_when_all_are_there() {
    let folder = tempdir().unwrap();
    let files = [1, 2, 3].map(|index| {
        let mut shard = parse(format!("BenchmarkN{index} 1 5 ns/op"));
        shard.shard = Shard::new(index, 3);
        write(folder.path(), &format!("job-{index}/result.json"), shard.to_json())
    });
    assert_eq!(iron_readers::read(folder.path()).unwrap().results.len(), 3);
    fs::remove_file(&files[2]).unwrap();
    let incomplete = iron_readers::read(folder.path()).unwrap_err();
    assert!(incomplete.to_string().contains("shard 3/3 is missing"));
}

#[test]
fn what_criterion_left_behind_is_not_a_new_result() {
    let tree = tempdir().unwrap();
    measure(tree.path(), "deleted", 1.0);
    measure(tree.path(), "kept", 1.0);
    let leftovers = Leftovers::scan(tree.path());
    assert!(matches!(read_new(tree.path(), &leftovers), Err(Error::NothingNew { .. })));
    measure(tree.path(), "kept", 1.0);
    measure(tree.path(), "added", 2.0);
    assert_eq!(labels(&read_new(tree.path(), &leftovers).unwrap()), ["added", "kept"]);
}

#[test]
fn a_file_is_new_only_if_it_was_written_again() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("out.json");
    let nothing = Leftovers::scan(&file);
    assert!(read_new(&file, &nothing).unwrap_err().is_empty_result());
    for content in ["{\"a\": 1}", "{\"a\": 1}", "{\"a\": 2, \"b\": 3}"] {
        let leftovers = Leftovers::scan(&file);
        assert!(read_new(&file, &leftovers).unwrap_err().is_empty_result());
        fs::write(&file, content).unwrap();
        assert_eq!(read_new(&file, &leftovers).unwrap(), parse(content));
    }
    let leftovers = Leftovers::scan(folder.path());
    write(folder.path(), "later.json", "{\"a\": 7}");
    assert_eq!(read_new(folder.path(), &leftovers).unwrap(), parse("{\"a\": 7}"));
}

#[test]
fn a_file_that_was_appended_to_gives_its_new_lines() {
    let sglang = text("sglang.jsonl");
    let (first, rest) = sglang.split_at(sglang.find('\n').unwrap() + 1);
    let wide = |text| utf16(text, u16::to_le_bytes);
    for (old, new, alone) in [
        (first.into(), rest.into(), rest),
        ("name,value\na,1\n".into(), "a,2\n".into(), "name,value\na,2\n"),
        (
            wide("\u{feff}BenchmarkA 1 1 ns/op\r\n"),
            wide("BenchmarkA 1 2 ns/op"),
            "BenchmarkA 1 2 ns/op",
        ),
    ] {
        let folder = tempdir().unwrap();
        let file = write(folder.path(), "out", old);
        let leftovers = Leftovers::scan(&file);
        File::options().append(true).open(&file).unwrap().write_all(&new).unwrap();
        assert_eq!(read_new(&file, &leftovers).unwrap(), parse(alone));
    }
}
