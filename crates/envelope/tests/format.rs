//! The file format: what is written today must be read for good.

use std::fs;

use iron_envelope::{Better, CaveatKind, Envelope, Error, Failure, Kind, Values, write_atomically};
use serde_json::{Value, json};

/// Frozen. A new field goes in a new sample.
const VERSION_1: &str = include_str!("samples/version-1.json");

fn sample() -> Envelope {
    Envelope::from_json(VERSION_1).unwrap()
}

fn edited(edit: impl FnOnce(&mut Value)) -> Result<Envelope, Error> {
    let mut document = serde_json::from_str(VERSION_1).unwrap();
    edit(&mut document);
    Envelope::from_json(&document.to_string())
}

#[test]
fn version_1_is_read_and_written_back_byte_for_byte() {
    let envelope = sample();
    assert_eq!(envelope.to_json(), VERSION_1);
    assert!(envelope.dirty && envelope.partial);
    assert_eq!(envelope.shard.unwrap().to_string(), "2/3");
    let [decode, prefill, train] = &envelope.results[..] else { panic!("three results") };
    assert_eq!(decode.label(), "decode tokens=64 (codec/fast)");
    let time = decode.metric("wall_time").unwrap();
    assert_eq!(time.values, Values::Runs(vec![vec![14.78, 14.8], vec![14.67], vec![]]));
    assert_eq!((time.better, time.noise), (Some(Better::Lower), Some(0.33)));
    assert_eq!(decode.metric("bytes_read").unwrap().kind, Kind::Count);
    assert_eq!(prefill.failure, Some(Failure::Timeout));
    assert!(train.unimplemented && !train.has_failed());
}

#[test]
fn unknown_fields_are_ignored_at_every_level() {
    for place in [
        "",
        "/shard",
        "/caveats/0",
        "/results/0",
        "/results/0/pairing",
        "/results/0/metrics/wall_time",
        "/results/0/metrics/wall_time/reference",
        "/results/0/metrics/throughput/summary",
    ] {
        let read = edited(|d| d.pointer_mut(place).unwrap()["later"] = json!({ "a": [1, null] }));
        assert_eq!(read.unwrap(), sample(), "{place}");
    }
}

#[test]
fn an_unknown_kind_of_failure_still_fails() {
    let envelope = edited(|document| {
        document["results"][1]["failure"] = json!("meltdown");
        document["caveats"][0]["kind"] = json!("cosmic_rays");
    })
    .unwrap();
    assert!(envelope.results[1].has_failed());
    assert_eq!(envelope.caveats[0].kind, CaveatKind::Other);
}

#[test]
fn a_higher_version_is_refused_whatever_its_shape() {
    assert!(matches!(edited(|d| d["schema_version"] = json!(2)), Err(Error::TooNew(2))));
    let error = Envelope::from_json(r#"{"results": 7, "schema_version": 5000000000}"#).unwrap_err();
    assert!(error.to_string().starts_with("schema_version 5000000000 is newer"), "{error}");
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (old, new, expected) in [
        ("\"schema_version\": 1", "\"schema_version\": 0", "versions start at 1"),
        ("\"device\"", "\"chip\"", "missing field `device`"),
        ("\"timestamp\"", "\"time\"", "missing field `timestamp`"),
        ("[14.67]", "[\"14,67\"]", "results[0].metrics.wall_time.runs[1][0]: "),
        ("\"noise\": 0.33", "\"noise\": -1", "`noise` must not be negative"),
        ("\"text\"", "\"runs\": [[1]], \"text\"", "exactly one of"),
        ("\"backend\"", "\"wall_time\"", "`wall_time` appears twice"),
        ("  ]\n}", "", "truncated"),
    ] {
        let error = Envelope::from_json(&VERSION_1.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn saving_makes_folders_and_leaves_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("baselines/chip.json");
    Envelope::new(Vec::new()).save(&path).unwrap();
    sample().save(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);

    let error = sample().save(&path.join("below-a-file.json")).unwrap_err();
    assert!(error.to_string().contains("below-a-file.json"));
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
}

#[test]
fn the_old_file_is_replaced_and_never_written_into() {
    let folder = tempfile::tempdir().unwrap();
    let (path, second_name) = (folder.path().join("chip.json"), folder.path().join("old"));
    fs::write(&path, "old").unwrap();
    fs::hard_link(&path, &second_name).unwrap();
    write_atomically(&path, b"new").unwrap();
    assert_eq!([path, second_name].map(|p| fs::read_to_string(p).unwrap()), ["new", "old"]);
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomically(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
