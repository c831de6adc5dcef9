//! What is taken for a secret, and what is left for people to read.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each has a secret in the place of `%`.
const LEAKS: &[&str] = &[
    "-O2 -DDB_PASS=% -g",
    "-DSECRET_KEY_BASE=%",
    "-DANYTHING=%",
    "-D anything=%",
    "/DANYTHING=%",
    "-DANYTHING:STRING=%",
    r#"-DGREETING=\"open %\" -g"#,
    r#"-DGREETING='"open %"' -g"#,
    r#"'-DGREETING=open %' -g"#,
    "-ldflags=-X=example.com/app/config.licence=%",
    "-ldflags '-X main.licence=%'",
    r#"--cfg licence="%""#,
    "CFLAGS='-O2 -DLICENCE=%' make",
    "LICENCE=% ./bench",
    "THREADS=4 NOTE='a b' LICENCE=\"open %\" ./bench",
    "cd app && LICENCE=% ./bench",
    "env licence=% ./bench",
    "docker run -e LICENCE=% app",
    "the command `LICENCE=% ./bench` failed",
    "./bench --password %",
    "./bench --api-key=%",
    "./bench -dbPassword '%'",
    "./bench --password=a'%",
    "query PGPASSWORD=%",
    "Server=db;User=app;Password=%;",
    "psql postgres://app:%@db:5432/x",
    "psql postgres://app:a/b%@db/x",
    "psql postgres://app:a@%@db/x",
    "git clone https://%@example.com/x.git",
    "curl 'https://example.com/x?size=1&access_token=%&n=2'",
    "./bench app:%@tcp(db)/x",
    "curl -u app:% example.com",
    "curl -H 'Authorization: Basic %' example.com",
    "curl -H \"X-Api-Key: %\" example.com",
    "Authorization: Bearer %",
    r#"curl -d '{"user": "app", "password": "%"}'"#,
    "mysqlslap -u app -p% --iterations 3",
    "redis-benchmark -n 1000 -a %",
    "./bench ghp_%0123456789abcdefghijABCDEFG",
    "./bench --seed=aB3xK9mQ2pL7vN4%Z8rT5yU1wE6",
    "BenchmarkLogin/password=%/n=3",
];

const HARMLESS: &[&str] = &[
    "-O3 -DNDEBUG -DMAX_TOKENS=64 -DBUFFER=1048576 -march=x86-64-v3 -Ctarget-cpu=native",
    "-DCMAKE_BUILD_TYPE=RelWithDebInfo -DUSE_PASSWORD=OFF --cfg feature=\"parallel\"",
    "CC=clang++ OMP_NUM_THREADS=16 LD_PRELOAD=libjemalloc.so DATA=/srv/corpus make",
    "API_TOKEN=$API_TOKEN ./bench --password \"$PASSWORD\" --token {token}",
    "BenchmarkMap/key=sequential/token=identifier-8",
    "gemm DTYPE=bfloat16 LAYOUT=row_major key_size=256 max_tokens=128 ms_per_token=12.5",
    "hf_tokenizer_encode_batch sk-learn-nearest-neighbours",
    "commit=0123456789abcdef0123456789abcdef01234567 model=Meta-Llama-3-8B-Instruct",
    "https://example.com:8080/@scope/pkg ssh://git@example.com/x.git app:1.0@sha256:abc",
    "gemm:f32@4096 npm:vite@5.1 llama3:8b@q4 mailto:me@example.com",
    "auth::password::hash@plt C:\\results\\criterion@main",
    "pass --key NAME.pub; --key takes the key's file",
    "Pass: 3 unchanged; key=string NOTE=\"\" make",
];

#[test]
fn a_secret_goes_wherever_it_stands_and_two_secrets_stay_apart() {
    for leak in LEAKS {
        let [one, other] = ["swordfish", "swordfisk"].map(|secret| leak.replace('%', secret));
        let redacted = iron_redact::text(&one);
        assert!(!redacted.contains("swordfish"), "{redacted}");
        assert_ne!(redacted, iron_redact::text(&other));
        assert!(!iron_redact::command(&one).contains("swordfish"), "{one}");
    }
}

#[test]
fn what_stands_around_a_secret_is_kept() {
    for (text, expected) in [
        ("A_PW=swordfish ./run -n 3", "A_PW=% ./run -n 3"),
        ("pg://swordfish@db/x?token=swordfish&n=2", "pg://%@db/x?token=%&n=2"),
        (
            "`PW=swordfish run` and --password 'swordfish', too",
            "`PW=% run` and --password '%', too",
        ),
    ] {
        assert_eq!(iron_redact::text(text), expected.replace('%', "redacted-b9f1"));
    }
}

#[test]
fn ordinary_flags_and_names_are_left_alone() {
    for text in HARMLESS {
        assert_eq!(iron_redact::text(text), *text);
    }
}

#[test]
fn a_command_loses_every_variable_that_could_be_a_secret() {
    for line in ["licence=swordfish ./bench", "make -j4 LICENCE=swordfish", "sh -c 'L=swordfish x'"]
    {
        assert!(!iron_redact::command(line).contains("swordfish"), "{line}");
    }
}

#[test]
fn a_named_value_goes_by_its_name_and_by_its_content() {
    let is_kept = |name, value| iron_redact::value(name, value) == value;
    assert!(!is_kept("db_pass", "open sesame") && !is_kept("password", "1234"));
    assert!(!is_kept("target", "https://app:swordfish@example.com"));
    assert!(is_kept("codec", "zstandard") && is_kept("key", "u64") && is_kept("token", "128"));
    assert!(is_kept("password", "redacted-b9f1"));
}

#[test]
fn json_keeps_its_layout_and_its_other_strings() {
    let json = r#"{ "a": ["x\\", "PW=\"swordfish\" run"],  "b": "\u0041" }"#;
    assert_eq!(iron_redact::json(json), json.replace("swordfish", "redacted-b9f1"));
}

fn fragments() -> impl Strategy<Value = String> {
    let fragment = proptest::sample::select(
        &[
            "PW",
            "key",
            "-D",
            "X",
            "=",
            " ",
            "'",
            "\"",
            "\\",
            ":",
            "://",
            "@",
            "/",
            "&",
            "é",
            ",",
            "--token",
            "swordfish",
            "redacted-b9f1",
            "mysql",
            "-p",
            "-u",
            "Bearer",
            "`",
            "ghp_",
        ][..],
    );
    proptest::collection::vec(fragment, 0..24).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn redacting_twice_changes_nothing_more(text in fragments()) {
        let once = iron_redact::text(&text);
        prop_assert_eq!(iron_redact::text(&once), &*once);
    }
}
