//! Signing and verifying. The frozen samples were made with OpenSSL from canonical text that was
//! written out in full, so they check the scheme from outside. Their key protects nothing.

use std::fs;
use std::path::Path;

use iron_envelope::Envelope;
use iron_envelope::signature::{Error, KeyError, KeyFault, PrivateKey, PublicKey, sign, verify};
use serde_json::{Value, json};

const SIGNED: &str = include_str!("samples/signed.json");
const PRIVATE: &str = include_str!("samples/throwaway");
const PUBLIC: &str = include_str!("samples/throwaway.pub");

fn key() -> PrivateKey {
    PrivateKey::load(Path::new("tests/samples/throwaway")).unwrap()
}

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut document = serde_json::from_str(SIGNED).unwrap();
    edit(&mut document);
    document.to_string()
}

fn refusal(text: &str) -> String {
    verify(text, &[]).unwrap_err().to_string()
}

fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(k, v)| pointers(v, format!("{here}/{k}"), found))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, v)| pointers(v, format!("{here}/{i}"), found));
        }
        _ => found.push(here),
    }
}

#[test]
fn the_frozen_sample_verifies_and_is_what_signing_writes() {
    let verified = verify(SIGNED, &[PublicKey::parse(PUBLIC).unwrap()]).unwrap();
    assert!(verified.trusted);
    assert_eq!(verified.signer.to_string(), PUBLIC.lines().nth(1).unwrap());
    assert_eq!(
        verified.signer.fingerprint(),
        "SHA256:efea34bdbbe1917de44fbd4f2bdf5bba2efa03cd4f06857877ddd179d3393c98"
    );
    let unsigned = edited(|d| drop(d.as_object_mut().unwrap().shift_remove("signature")));
    assert_eq!(sign(&unsigned, &key()).unwrap(), SIGNED);
}

#[test]
fn signing_only_adds_lines_to_a_saved_envelope() {
    let saved = include_str!("samples/version-1.json");
    let signed = sign(saved, &key()).unwrap();
    assert!(signed.starts_with(saved.strip_suffix("\n}\n").unwrap()));
    assert_eq!(Envelope::from_json(&signed).unwrap(), Envelope::from_json(saved).unwrap());
}

#[test]
fn an_edited_envelope_does_not_open_until_its_signature_is_removed() {
    let edit = SIGNED.replace("14.78", "1.478");
    for text in [&edit, &SIGNED.replacen('{', r#"{"signature": null,"#, 1)] {
        assert!(matches!(Envelope::from_json(text), Err(iron_envelope::Error::Edited(_))));
    }
    Envelope::from_json(&edit.replace("\"signature\"", "\"was\"")).unwrap();
}

#[test]
fn reformatting_keeps_it_valid() {
    for text in [
        edited(Value::sort_all_objects),
        SIGNED.replace('\n', "\r\n\t"),
        SIGNED.replace("15.0", "15").replace("0.25", "25E-2").replace("-3]", "-3.0]"),
        SIGNED.replace('é', "\\u00E9").replace('😀', "\\ud83d\\ude00"),
    ] {
        assert_ne!(text, SIGNED);
        verify(&text, &[]).unwrap();
    }
}

#[test]
fn every_changed_or_added_value_breaks_it() {
    let mut leaves = Vec::new();
    pointers(&serde_json::from_str(SIGNED).unwrap(), String::new(), &mut leaves);
    assert_eq!(leaves.len(), 17);
    for pointer in leaves {
        let text = edited(|document| {
            let leaf = document.pointer_mut(&pointer).unwrap();
            *leaf = match leaf.as_f64() {
                Some(number) => number.next_up().into(),
                None => format!("{}x", leaf.as_str().unwrap()).into(),
            };
        });
        assert!(!verify(&text, &[]).expect_err(&pointer).is_unsigned());
    }
    assert!(refusal(&edited(|d| d["dirty"] = json!(null))).contains("does not match"));
    assert!(refusal(&edited(|d| d["results"][0]["signature"] = json!(1))).contains("not match"));
    assert!(refusal(&edited(|d| d["signature"]["by"] = json!("me"))).contains("field `by`"));
}

#[test]
fn json_with_two_readings_is_refused() {
    for (old, new, cause) in [
        ("\"device\"", "\"device\": \"other\", \"device\"", "twice"),
        ("\"sizes\"", "\"s\\u0069zes\": [], \"sizes\"", "\"sizes\" appears twice at line 9"),
        ("\"note\"", "\"signature\": null, \"note\"", "\"signature\" appears twice"),
        ("-3]", "9007199254740993]", "9007199254740993 must be in quotes"),
        ("-3]", "-9007199254740993]", "must be in quotes"),
    ] {
        let text = SIGNED.replace(old, new);
        assert!(refusal(&text).contains(cause), "{}", refusal(&text));
        assert!(sign(&text, &key()).is_err());
    }
    assert!(refusal(&format!("{SIGNED}{{}}")).contains("trailing"));
    assert!(refusal(&"[".repeat(100_000)).contains("recursion limit"));
}

#[test]
fn trusted_keys_shut_out_every_other_signer() {
    let other = PrivateKey::generate().unwrap();
    let resigned = sign(&SIGNED.replace("14.78", "1.478"), &other).unwrap();
    assert!(!verify(&resigned, &[]).unwrap().trusted);
    assert!(verify(&resigned, &[key().public_key(), other.public_key()]).unwrap().trusted);
    let error = verify(&resigned, &[key().public_key()]).unwrap_err();
    assert!(matches!(error, Error::Untrusted(signer) if signer == other.public_key()));

    let posing = resigned.replace(&other.public_key().to_string(), &key().public_key().to_string());
    assert!(matches!(verify(&posing, &[key().public_key()]), Err(Error::Mismatch)));
}

#[test]
fn a_key_that_fits_every_message_is_refused() {
    // The neutral point as the key, and as the signature's first half.
    let text = edited(|document| {
        let block = &mut document["signature"];
        block["public_key"] = format!("MCowBQYDK2VwAyEAAQ{}=", "A".repeat(41)).into();
        block["value"] = format!("AQ{}==", "A".repeat(84)).into();
    });
    assert!(matches!(verify(&text, &[]), Err(Error::Mismatch)));
}

#[test]
fn missing_and_unknown_signatures_are_told_apart() {
    for text in ["{}", "[1]", r#"{"signature": null}"#, r#"{"signature": 3.5}"#] {
        assert!(verify(text, &[]).unwrap_err().is_unsigned(), "{text}");
    }
    assert!(refusal(&SIGNED.replace("ed25519-jcs", "ml-dsa")).contains("method \"ml-dsa\""));
    assert!(matches!(sign(r#"{"results": []}"#, &key()), Err(Error::NotAnEnvelope(_))));
}

#[test]
fn saved_keys_are_what_openssl_writes_and_are_private() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys/ci.2026");
    let public_path = key().save(&path).unwrap();
    assert_eq!(public_path, folder.path().join("keys/ci.2026.pub"));
    assert_eq!([&path, &public_path].map(|p| fs::read_to_string(p).unwrap()), [PRIVATE, PUBLIC]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn neither_half_is_ever_overwritten() {
    for taken in ["ci", "ci.pub"] {
        let folder = tempfile::tempdir().unwrap();
        let taken = folder.path().join(taken);
        fs::write(&taken, "mine").unwrap();
        let error = key().save(&folder.path().join("ci")).unwrap_err();
        assert!(matches!(error, KeyError::Exists(path) if path == taken));
        assert_eq!(fs::read_to_string(&taken).unwrap(), "mine");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn keys_are_read_however_they_were_saved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace('\n', "  ").into(),
        |text| text.lines().nth(1).unwrap().into(),
    ];
    for way in ways {
        fs::write(&file, way(PUBLIC)).unwrap();
        assert_eq!(PublicKey::load(file.path()).unwrap(), key().public_key());
        fs::write(&file, way(PRIVATE)).unwrap();
        assert_eq!(PrivateKey::load(file.path()).unwrap().public_key(), key().public_key());
    }
}

#[test]
fn the_wrong_kind_of_key_is_named() {
    assert_eq!(PublicKey::parse(PRIVATE), Err(KeyFault::Private));
    assert_eq!(PublicKey::parse("ssh-ed25519 AAAAC3Nz"), Err(KeyFault::Ssh));
    assert_eq!(PublicKey::parse(&PUBLIC.repeat(2)), Err(KeyFault::Unrecognised));
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, expected) in [
        (PUBLIC, KeyFault::Public),
        (&PRIVATE.replace("PRIVATE", "ENCRYPTED PRIVATE"), KeyFault::Encrypted),
        (&PRIVATE.replace("PRIVATE", "OPENSSH PRIVATE"), KeyFault::Ssh),
        (&PRIVATE[..60], KeyFault::Unrecognised),
        ("", KeyFault::Unrecognised),
    ] {
        fs::write(&file, text).unwrap();
        let error = PrivateKey::load(file.path()).unwrap_err();
        assert!(matches!(error, KeyError::Invalid { fault, .. } if fault == expected), "{error}");
    }
}
