use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{BASELINE, Run, Sandbox};

/// The key pairs `ci` and `other`, and `a.json` and a slower `b.json`, both signed with `ci`.
fn signed() -> Sandbox {
    let sandbox = Sandbox::new();
    for key in ["ci", "other"] {
        sandbox.iron(&["keygen", "-o", key]).exits(0);
    }
    for (name, seconds) in [("a.json", 1.25), ("b.json", 2.5)] {
        sandbox.write_runs(name, &[("decode", &[seconds])]);
        sandbox.iron(&["sign", name, "--key", "ci"]).exits(0);
    }
    sandbox
}

fn tamper(sandbox: &Sandbox, name: &str) {
    sandbox.write(name, sandbox.read(name).replace("decode", "encode"));
}

#[test]
fn a_new_key_is_private_and_its_fingerprint_names_the_signer() {
    let sandbox = Sandbox::new();
    let made = sandbox.iron(&["keygen", "-o", "keys/ci"]).exits(0).says("keys/ci.pub");
    assert_eq!(sandbox.path("keys/ci").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.write("go.txt", "BenchmarkEncode-8 1000 1726 ns/op\n");
    let snap = ["snap", "--from", "go.txt", "--key", "keys/ci", "-o", "out.json"];
    assert!(!sandbox.iron(&snap).exits(0).stderr.contains("warning"));
    let signer = format!("trusted key {}", made.stdout.trim());
    sandbox.iron(&["verify", "out.json", "--key", "keys/ci.pub"]).exits(0).reports(&signer);
}

#[test]
fn no_command_overwrites_a_private_key() {
    let sandbox = signed();
    let before = [sandbox.read("ci"), sandbox.read("ci.pub")];
    sandbox.iron(&["keygen", "-o", "ci"]).exits(2).says("never overwritten");
    sandbox.iron(&["snap", "--from", "a.json", "-o", "ci"]).exits(2).says("never overwritten");
    sandbox.iron(&["sign", "ci", "--key", "ci"]).exits(2);
    assert_eq!([sandbox.read("ci"), sandbox.read("ci.pub")], before);
}

#[test]
fn a_measured_snapshot_is_signed() {
    let config = "[[bench]]\nname = 'idle'\ncommand = 'true'\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config)]);
    let key = sandbox.home("ci").display().to_string();
    sandbox.iron(&["keygen", "-o", &key]).exits(0);
    sandbox.iron(&["snap", "--runs", "2", "--key", &key, "-o", "out.json"]).exits(0);
    sandbox.iron(&["verify", "out.json", "--key", &format!("{key}.pub")]).exits(0);
}

#[test]
fn the_key_in_a_file_proves_only_that_it_is_intact() {
    let sandbox = signed();
    let any = ["verify", "a.json", "--any-signer"];
    sandbox.iron(&any).exits(0).reports("SHA256:").reports("nobody vouched");
    tamper(&sandbox, "a.json");
    sandbox.iron(&any).exits(2).says("does not match");
    sandbox.iron(&["sign", "a.json", "--key", "other"]).exits(0).says("did not hold");
    sandbox.iron(&["verify", "a.json"]).exits(2).says("--any-signer");
    sandbox.iron(&[&any[..], &["--key", "ci.pub"]].concat()).exits(0).reports("nobody vouched");
    sandbox.iron(&["verify", "a.json", "--key", "ci.pub"]).exits(2).says("not a trusted key");
    sandbox.iron(&["verify", "a.json", "--key", "ci.pub", "--key", "other.pub"]).exits(0);
    sandbox.iron(&["sign", "a.json", "--key", "ci"]).exits(0).says("replaces the signature of");
}

#[test]
fn one_bad_file_fails_and_the_rest_are_still_checked() {
    let sandbox = signed();
    tamper(&sandbox, "a.json");
    sandbox.write("plain.txt", "BenchmarkEncode-8 1000 1726 ns/op\n");
    sandbox.write("sigstore.json", r#"{"signature": {"method": "sigstore-cosign"}}"#);
    let run = sandbox
        .iron(&[
            "verify",
            "a.json",
            "plain.txt",
            "sigstore.json",
            "gone.json",
            "b.json",
            "--any-signer",
        ])
        .exits(2)
        .says("a.json: the signature does not match")
        .says("plain.txt: it has no signature")
        .says("method \"sigstore-cosign\"")
        .says("gone.json")
        .reports("b.json is intact");
    assert_eq!(run.stdout.lines().count(), 1);
}

#[test]
fn iron_toml_trusts_files_and_pasted_keys_unless_a_key_is_given() {
    let mut sandbox = signed();
    let pem = sandbox.read("ci.pub");
    let top = sandbox.folder.clone();
    sandbox.write("below/a.json", sandbox.read("a.json"));
    sandbox.folder = top.join("below");
    let verify = |entry: &str, flags: &[&str]| {
        fs::write(top.join("iron.toml"), format!("trusted_keys = ['''{entry}''']")).unwrap();
        sandbox.iron(&[&["verify", "a.json"], flags].concat())
    };
    for entry in ["ci.pub", &pem, pem.lines().nth(1).unwrap()] {
        verify(entry, &[]).exits(0).reports("trusted key");
    }
    verify("other.pub", &[]).exits(2).says("not a trusted key");
    verify("other.pub", &["--key", "../ci.pub"]).exits(0);
    verify("ci.pub", &["--key", "../other.pub"]).exits(2);
    verify("typo.pub", &[]).exits(2).says("entry 1 of trusted_keys").says("typo.pub");
    verify(&pem[..50], &[]).exits(2).says("not one whole Ed25519 key");
}

#[test]
fn diff_checks_both_sides_before_it_compares() {
    let diff = ["diff", "a.json", "b.json", "--any-signer", "--strict"];
    let sandbox = signed();
    sandbox.iron(&["diff", "a.json", "b.json", "--verify"]).exits(2).says("not a trusted key");
    sandbox.iron(&diff).exits(1).says("nobody vouched").reports("regression");
    sandbox.iron(&[&diff[..], &["--key", "ci.pub"]].concat()).exits(1).says("trusted key");
    sandbox.iron(&["diff", "a.json", "b.json", "--key", "other.pub"]).exits(2);
    for side in ["a.json", "b.json"] {
        let whole = sandbox.read(side);
        tamper(&sandbox, side);
        let run = sandbox.iron(&diff).exits(2).says(&format!("{side}: the signature does not"));
        assert_eq!(run.stdout, "");
        sandbox.write_runs(side, &[("decode", &[1.0])]);
        sandbox.iron(&diff).exits(2).says(&format!("{side}: it has no signature"));
        sandbox.write(side, whole);
    }
    sandbox.write("runs/1.json", sandbox.read("a.json"));
    sandbox.iron(&["diff", "runs", "b.json", "--verify"]).exits(2).says("name its files");
}

#[test]
fn an_edited_file_is_refused_wherever_it_is_read() {
    let sandbox = signed();
    sandbox.write("b.json", sandbox.read("b.json").replace("2.5", "1.25"));
    sandbox.write("runs/1.json", sandbox.read("b.json"));
    sandbox.write(
        "log.txt",
        format!("results:\n{}{}", sandbox.read("a.json"), sandbox.read("b.json")),
    );
    let other_tool = include_str!("../../../readers/tests/signature/dev-key.json");
    sandbox.write("other.json", other_tool.replace("20.0", "21.0"));
    for command in [
        "diff a.json b.json",
        "diff runs a.json",
        "diff a.json log.txt",
        "show other.json",
        "show other.json --format json",
        "history a.json b.json",
        "compare a.json b.json",
        "snap --from runs -o copy.json",
        "catalog add b.json",
    ] {
        sandbox.iron(&Vec::from_iter(command.split(' '))).exits(2).says("after it was signed");
    }
}

#[test]
fn an_edited_baseline_stops_the_gate() {
    let sandbox =
        Sandbox::repository(&[("iron.toml", "[[bench]]\nname = 'decode'\ncommand = 'true'")]);
    sandbox.commit(&[(BASELINE, &signed().read("a.json").replace("1.25", "9.25"))]);
    sandbox.git(&["switch", "-qc", "change"]);
    sandbox.commit(&[("note", "")]);
    sandbox.iron(&["bench", "--runs=1"]).exits(2).says("after it was signed");
}

#[test]
fn signing_keeps_unknown_fields_and_takes_utf_16_and_pipes() {
    let sandbox = signed();
    sandbox.write_runs("c.json", &[("décode", &[1.0])]);
    let text = sandbox.read("c.json").replacen('{', "{\"team\": [1],\r\n", 1);
    let wide = format!("\u{feff}{text}");
    sandbox.write("c.json", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.iron(&["sign", "c.json", "--key", "ci"]).exits(0);
    assert_eq!(sandbox.read_json("c.json")["team"][0], 1);

    let piped = sandbox.iron_with_stdin(&["sign", "-", "--key", "ci"], &text).exits(0).stdout;
    assert_eq!(piped, sandbox.read("c.json"));
    sandbox.iron_with_stdin(&["verify", "-", "--key", "ci.pub"], &piped).exits(0);
    sandbox
        .iron_with_stdin(&["sign", "c.json", "--key", "/dev/stdin"], &sandbox.read("ci"))
        .exits(0);
}

#[test]
fn what_cannot_be_signed_is_left_as_it_is() {
    let sandbox = signed();
    let latin_1 =
        sandbox.read("a.json").bytes().map(|b| if b == b'C' { 0xc7 } else { b }).collect();
    for (bytes, cause) in [
        (br#"{"latency_ms": 3}"#.to_vec(), "iron snap --from"),
        (sandbox.read("a.json").replacen('{', r#"{"x": 1, "x": 2,"#, 1).into(), "appears twice"),
        (br#"{"schema_version": 2}"#.to_vec(), "upgrade iron"),
        (latin_1, "not UTF-8"),
    ] {
        sandbox.write("c.json", &bytes);
        sandbox.iron(&["sign", "c.json", "--key", "ci"]).exits(2).says(cause);
        assert_eq!(fs::read(sandbox.path("c.json")).unwrap(), bytes);
    }
}

#[test]
fn a_misplaced_key_is_named_and_never_printed() {
    let sandbox = signed();
    let pem = sandbox.read("ci");
    let secret = pem.lines().nth(1).unwrap();
    let keeps_quiet = |run: Run| assert!(!run.stderr.contains(secret), "{}", run.stderr);
    sandbox.iron(&["sign", "a.json", "--key", "ci.pub"]).exits(2).says("it is a public key");
    keeps_quiet(sandbox.iron(&["verify", "a.json", "--key", "ci"]).exits(2).says("a private key"));
    for command in [&["sign", "a.json"][..], &["snap", "--from", "a.json"]] {
        keeps_quiet(sandbox.iron(&[command, &["--key", &pem]].concat()).exits(2).says("its text"));
    }
    for entry in [&pem, secret] {
        sandbox.write("iron.toml", format!("trusted_keys = '''{entry}'''"));
        keeps_quiet(sandbox.iron(&["verify", "a.json"]).exits(2).says("trusted_keys"));
    }
    fs::set_permissions(sandbox.path("ci"), Permissions::from_mode(0o644)).unwrap();
    sandbox.iron(&["sign", "a.json", "--key", "ci"]).exits(0).says("others can read");
}
