//! Internal to iron: takes secrets out of the text that iron writes.
//!
//! A secret becomes `redacted-` and a few digits of its hash. So different values stay different,
//! and the same value is spelled alike in every file and on every machine. Redacting twice changes
//! nothing more, which lets a stored file be matched with what was just measured.
//!
//! | Where | Examples | What is redacted |
//! |---|---|---|
//! | The login of an address | `postgres://app:PASSWORD@db`, `app:PASSWORD@tcp(db)`, `curl -u app:PASSWORD` | Always |
//! | A name that ends in a word such as `password` or `secret` | `PGPASSWORD=…`, `--password …`, `'Authorization: …'` | Any value but a switch such as `true` |
//! | A name that ends in a word such as `key`, `token`, `pass` or `auth` | `--api-key=…`, `?access_token=…`, the param `db_pass` | Any value but a switch, a short number or a path |
//! | A macro or constant of any name | `-DNAME=…`, `-X main.name=…`, `--cfg name=…` | The same, from six characters on |
//! | A variable of any name in a command | `NAME=… ./bench`, `env NAME=…` | The same, from six characters on |
//! | A token of a well-known service, or a random-looking value | `ghp_…`, `sk-…`, a JSON Web Token | Always |
//!
//! Variables that benchmarks commonly vary stay readable, such as `CC`, `CFLAGS`, `LD_PRELOAD`, and
//! those that end in `MODE`, `TYPE` or `BACKEND`. So do references such as `$TOKEN`, and a Go
//! sub-benchmark such as `BenchmarkMap/key=string`.
//!
//! ```
//! let flags = iron_redact::text("-O2 -DDB_PASS=swordfish -DBLOCK=64");
//! assert_eq!(flags, "-O2 -DDB_PASS=redacted-b9f1 -DBLOCK=64");
//! ```

mod mark;
mod names;
mod scan;
mod values;

use std::borrow::Cow;

pub use mark::has_mark;
use scan::Kind;

/// Any text, such as a row's name, compiler flags or a message. The result depends on nothing else.
pub fn text(text: &str) -> Cow<'_, str> {
    redact(text, Kind::Any)
}

/// A value that has a name, such as a param or a fact of the context.
pub fn value<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if !mark::is_mark(value) && values::is_secret(names::secrecy(name), value) {
        mark::of(value).into()
    } else {
        text(value)
    }
}

/// A command line. More of it is redacted than by [`text`], including the values of this process's
/// secret variables, which a shell may have put anywhere. So it must never be used for a key.
pub fn command(line: &str) -> String {
    /// A shorter value would be found in ordinary words by chance.
    const SHORTEST: usize = 8;
    let mut line = redact(line, Kind::Command).into_owned();
    for (name, value) in std::env::vars_os() {
        let (secrecy, value) = (names::secrecy(&name.to_string_lossy()), value.to_string_lossy());
        if value.len() >= SHORTEST && values::is_secret(secrecy, &value) {
            line = line.replace(&*value, &mark::of(&value));
        }
    }
    line
}

/// Valid JSON, with [`text`] applied to each of its strings and its layout kept.
pub fn json(json: &str) -> Cow<'_, str> {
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(start) = json[at..].find('"').map(|quote| at + quote) {
        let mut is_escaped = false;
        let length = json[start + 1..].bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        let Some(length) = length else { break };
        at = start + length + 2;
        let literal = &json[start..at];
        let string: Cow<'_, str> = match literal.contains('\\') {
            true => serde_json::from_str::<String>(literal).unwrap_or_default().into(),
            false => literal[1..=length].into(),
        };
        if let Cow::Owned(redacted) = text(&string) {
            out.extend([&json[copied..start], &serde_json::Value::from(redacted).to_string()]);
            copied = at;
        }
    }
    if copied == 0 { json.into() } else { (out + &json[copied..]).into() }
}

fn redact(text: &str, kind: Kind) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // Taking one secret out can change where the next one seems to end.
    loop {
        let (mut out, mut copied) = (String::new(), 0);
        for secret in scan::secrets(&text, kind) {
            out.extend([&text[copied..secret.start], &mark::of(&text[secret.clone()])]);
            copied = secret.end;
        }
        if copied == 0 {
            return text;
        }
        text = (out + &text[copied..]).into();
    }
}
