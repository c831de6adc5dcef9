//! Signatures of both kinds. `dev-key.json` was signed by Python and OpenSSL with a throwaway key.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use iron_envelope::signature::{PrivateKey, sign};
use iron_envelope::{Benchmark, Envelope, Metric};
use iron_readers::signature::{Error, PublicKey, verify};

const DEV_KEY: &str = include_str!("dev-key.json");
const DEV_KEY_SIGNER: &str = "MCowBQYDK2VwAyEAAmTUUgylWITJSUG6jrUevaBBdFMercTy8jne8zpsADU=";

/// A file of each kind that holds the value 20.0, and its signer.
fn signed_files() -> [(String, PublicKey); 2] {
    let key = PrivateKey::generate().unwrap();
    let result = Benchmark::new("décode").with_metric(Metric::from_value("time", 20.0));
    let own = sign(&Envelope::new(vec![result]).to_json(), &key).unwrap();
    [(own, key.public_key()), (DEV_KEY.into(), PublicKey::parse(DEV_KEY_SIGNER).unwrap())]
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn refusal(text: &str) -> String {
    let error = verify(text.as_bytes(), &[]).unwrap_err();
    assert!(!error.is_unsigned(), "{text}");
    error.to_string()
}

#[test]
fn only_a_trusted_key_vouches_for_a_file() {
    let stranger = PrivateKey::generate().unwrap().public_key();
    for (text, signer) in signed_files() {
        let intact = verify(text.as_bytes(), &[]).unwrap();
        assert_eq!((&intact.signer, intact.trusted), (&signer, false));
        assert!(verify(text.as_bytes(), &[stranger.clone(), signer.clone()]).unwrap().trusted);
        let error = verify(text.as_bytes(), std::slice::from_ref(&stranger)).unwrap_err();
        assert!(matches!(error, Error::Untrusted(key) if key == signer));
    }
}

#[test]
fn files_verify_however_they_were_saved() {
    for (text, signer) in signed_files() {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace("20.0", "2e1").replace('\n', "").into_bytes(),
            gzipped(&text),
            marked.into_bytes(),
        ] {
            assert_eq!(verify(&bytes, &[]).unwrap().signer, signer);
        }
    }
}

#[test]
fn a_changed_file_is_refused_with_the_cause() {
    for (text, _) in signed_files() {
        let with = |field: &str| text.replacen('{', &format!("{{{field},"), 1);
        let deep = format!("\"deep\": {}{}", "[".repeat(150), "]".repeat(150));
        assert!(refusal(&text.replace("20.0", "20.000000000000004")).contains("does not match"));
        assert!(refusal(&with("\"extra\": null")).contains("does not match"));
        assert!(refusal(&with("\"timestamp\": null")).contains("\"timestamp\" appears twice"));
        assert!(refusal(&with(&deep)).contains("cannot cover"));
        assert!(refusal(&format!("{text}{text}")).contains("trailing"));
        assert!(refusal(&text[..text.len() - 20]).contains("EOF"));
        assert!(verify(&gzipped(&text)[..50], &[]).unwrap_err().to_string().contains("gzip"));
    }
    assert!(refusal(&DEV_KEY.replace("551617", "551618")).contains("does not match"));
}

#[test]
fn a_damaged_dev_key_block_is_named() {
    assert!(refusal(&DEV_KEY.replace("\"bundle\"", "\"b\"")).contains("no `bundle`"));
    assert!(refusal(&DEV_KEY.replace("==\"", "\"")).contains("not 64 bytes"));
    assert!(refusal(&DEV_KEY.replace("MCow", "")).contains("`certificate` is not"));
}

#[test]
fn sigstore_is_refused_by_name() {
    assert!(refusal(&DEV_KEY.replace("dev-key", "sigstore-cosign")).contains("sigstore-cosign"));
}

#[test]
fn other_formats_are_unsigned() {
    for text in [
        "",
        "BenchmarkSign-8 100 25.0 ns/op",
        "[{\"signature\": {\"method\": \"dev-key\"}}]",
        "{\"a\": NaN}\n{\"a\": 2}",
        "{\"a\": 1, \"a\": 2, \"signature\": null}",
        "{\"signature\": {\"latency\": {\"value\": 3}}}",
        "{not json",
    ] {
        assert!(verify(text.as_bytes(), &[]).unwrap_err().is_unsigned(), "{text}");
    }
}

#[test]
fn a_damaged_byte_never_panics_and_never_changes_what_verifies() {
    let mut random = fastrand::Rng::with_seed(1);
    let body = |bytes: &[u8]| {
        let mut document: serde_json::Value = serde_json::from_slice(bytes).unwrap();
        document["signature"].take();
        document
    };
    for (text, _) in signed_files() {
        for _ in 0..300 {
            let mut bytes = text.clone().into_bytes();
            bytes[random.usize(..text.len())] = *random.choice(b"{}[],:\"\\ -+.e019x\xff").unwrap();
            if verify(&bytes, &[]).is_ok() && str::from_utf8(&bytes).is_ok() {
                assert_eq!(body(&bytes), body(text.as_bytes()));
            }
        }
    }
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn every_inferencebench_envelope_of_the_corpus_verifies() {
    let corpus = std::env::var_os("IRON_CORPUS").expect("IRON_CORPUS is set");
    let folder = PathBuf::from(corpus).join("inferencebench");
    let key = |name: &str| PublicKey::load(&folder.join(name)).unwrap();
    let mut checked = 0;
    for entry in walkdir::WalkDir::new(&folder) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "json") {
            let trusted = match path.strip_prefix(&folder).unwrap() {
                name if name.ends_with("laptop-baseline.json") => vec![key("laptop.pub")],
                name if name.starts_with("pareto") => vec![key("marathon.pub")],
                _ => Vec::new(),
            };
            let outcome = verify(&fs::read(&path).unwrap(), &trusted);
            assert!(outcome.is_ok(), "{}: {outcome:?}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 0);
}
