//! Seeded damage to every fixture. Whatever comes of it must be an error or a sound envelope.

use fastrand::Rng;

use super::*;

const ROUNDS: u64 = 400;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\n", "\t", " ", "\r", ",", ";", ".", "-", "|", "\"", "{", "}", "[", "]", ":", "/", "\0", "±", "µ",
    "−", "\u{feff}", "\u{a0}", "\x1b[", "NaN", "-Infinity", "1e999", "null", "0", "-1", "1,234",
    "99999999999999999999999", "Benchmark", "BenchmarkA-2\t", " ns/op", "--- FAIL: ", "panic: ",
    "\nFAIL\n", "\nPASS\n", "\npkg: ", "\nUnit ", "test ", " ... ", "bench:", "(+/-", "name,value",
];

fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let start = rng.usize(..=bytes.len());
    let longest = if rng.bool() { 4 } else { 200 };
    let end = bytes.len().min(start + rng.usize(..longest));
    let replacement = match rng.u8(..8) {
        0 => vec![rng.u8(..)],
        1 => Vec::new(),
        2 => bytes[start..end].repeat(2),
        3 => return bytes.truncate(start),
        _ => TOKENS[rng.usize(..TOKENS.len())].into(),
    };
    bytes.splice(start..end, replacement);
}

fn check(bytes: &[u8], format: Format) {
    for reader in [Reader::default(), reader(format)] {
        match reader.read_bytes(bytes, "input") {
            Ok(envelope) => {
                let saved = Envelope::from_json(&envelope.to_json());
                assert!(saved.is_ok(), "{saved:?} from {}", String::from_utf8_lossy(bytes));
                assert!(!envelope.results.is_empty());
            }
            Err(error) => assert!(error.to_string().contains("input"), "{error}"),
        }
    }
}

#[test]
fn damaged_files_never_panic() {
    for &(name, format) in FIXTURES {
        let whole = text(name).into_bytes();
        for seed in 0..ROUNDS {
            let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
            (0..rng.usize(1..6)).for_each(|_| damage(&mut bytes, &mut rng));
            check(&bytes, format);
        }
    }
}

#[test]
fn a_jumble_of_tokens_never_panics() {
    for &format in Format::ALL {
        for seed in 0..ROUNDS {
            let mut rng = Rng::with_seed(seed ^ ((format as u64) << 32));
            let jumble: String = (0..40).map(|_| TOKENS[rng.usize(..TOKENS.len())]).collect();
            check(jumble.as_bytes(), format);
        }
    }
}

#[test]
fn every_reader_copes_with_every_other_format() {
    for (name, _) in FIXTURES {
        Format::ALL.iter().for_each(|&format| check(text(name).as_bytes(), format));
    }
}
