//! Internal to iron: a command as it is written, and the program and arguments that it stands for.
#![allow(missing_docs)]

pub mod cmd;
mod placeholder;
mod quoting;
mod script;
#[cfg(all(test, unix))]
mod tests;

use placeholder::{GAP, fill_gaps, placeholders, replace};
use quoting::Quoting;
pub use script::words_of_script;

/// Outside quotes, each of these means something to a shell.
const SHELL_SYNTAX: &str = "|&;<>()$`*?[{~#!\n";

/// Words that only a shell can run.
const SHELL_WORDS: [&str; 24] = [
    ".", ":", "alias", "case", "cd", "command", "eval", "exec", "exit", "export", "for", "if",
    "read", "return", "set", "shift", "source", "trap", "type", "ulimit", "umask", "unset",
    "until", "while",
];

/// The program and its arguments. Only a command that needs a shell pays for starting one.
pub fn words(template: &str) -> Result<Vec<String>, String> {
    words_with(template, |_| None)
}

/// As [`words`], with values in place of `{NAME}`. Each stays one word of text, however its place
/// is quoted, and no shell parses it.
pub fn words_with(
    template: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> Result<Vec<String>, String> {
    let template = template.trim();
    if template.contains(GAP) {
        return Err("the command has a NUL character, which no program can be given".into());
    }
    if cfg!(windows) {
        return cmd::words_with(template, value_of);
    }
    let quoting = quoting::of_each_byte(template);
    let placeholders = placeholders(template, |at| quoting[at] != Quoting::Escaped, value_of);
    let with_gaps = replace(template, placeholders.iter().map(|found| (found, GAP.to_string())));
    if has_shell_syntax(&with_gaps) {
        return script::words(template, &placeholders, &quoting);
    }
    let split = shell_words::split(&with_gaps).map_err(|_| "a quote is not closed".to_owned())?;
    let words = fill_gaps(&split, &placeholders);
    match words.first() {
        None => Err("the command is empty".into()),
        Some(first) if SHELL_WORDS.contains(&first.as_str()) || is_assignment(&split[0]) => {
            script::words(template, &placeholders, &quoting)
        }
        Some(_) => Ok(words),
    }
}

/// Puts values in place of `{NAME}` in a path or a variable, which no shell reads.
pub fn fill_text(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let placeholders = placeholders(text, |_| true, value_of);
    replace(text, placeholders.iter().map(|found| (found, found.value.clone())))
}

pub fn has_shell_syntax(command: &str) -> bool {
    if cfg!(windows) {
        return cmd::has_shell_syntax(command);
    }
    command.bytes().zip(quoting::of_each_byte(command)).any(|(byte, quoting)| match quoting {
        Quoting::Bare => SHELL_SYNTAX.as_bytes().contains(&byte),
        Quoting::Double => matches!(byte, b'$' | b'`'),
        _ => false,
    })
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
}

/// A pattern for exactly these names, which Rust, Go and POSIX all read alike.
pub fn any_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let escape = |name: &str| -> String {
        let escaped = |c| r"\.+*?()|[{^$".contains(c).then_some('\\').into_iter().chain([c]);
        name.chars().flat_map(escaped).collect()
    };
    format!("^({})$", names.map(escape).collect::<Vec<_>>().join("|"))
}
