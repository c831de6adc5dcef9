//! A command as it is written, and the program and arguments that it stands for.

/// Outside quotes, each of these means something to a shell.
const SHELL_SYNTAX: &str = "|&;<>()$`*?[{~#!\n";

/// Words that only a shell can run.
const SHELL_WORDS: [&str; 24] = [
    ".", ":", "alias", "case", "cd", "command", "eval", "exec", "exit", "export", "for", "if",
    "read", "return", "set", "shift", "source", "trap", "type", "ulimit", "umask", "unset",
    "until", "while",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Single,
    Double,
    /// After a backslash, or a quote mark itself.
    Escaped,
}

/// Each character with its place, and how a shell would have it quoted.
fn scan(command: &str) -> impl Iterator<Item = (usize, char, Quoting)> {
    let (mut state, mut is_escaped) = (Quoting::None, false);
    command.char_indices().map(move |(at, c)| {
        let before = state;
        let was_escaped = std::mem::take(&mut is_escaped);
        match (c, state) {
            _ if was_escaped => {}
            ('\\', Quoting::None | Quoting::Double) => is_escaped = true,
            ('\'', Quoting::None) => state = Quoting::Single,
            ('"', Quoting::None) => state = Quoting::Double,
            ('\'', Quoting::Single) | ('"', Quoting::Double) => state = Quoting::None,
            _ => {}
        }
        (at, c, if was_escaped || state != before { Quoting::Escaped } else { state })
    })
}

/// Puts values in place of `{NAME}`. Each stays one word of text, however the place is quoted.
/// Braces around a name that has no value are left as they are, since awk and JSON use them too.
pub(crate) fn fill(command: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let places = scan(command).filter(|&(_, c, quoting)| c == '{' && quoting != Quoting::Escaped);
    substitute(command, places.map(|(at, _, quoting)| (at, quoting)), value_of)
}

/// As [`fill`], for a path or a variable, which no shell reads.
pub(crate) fn fill_text(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    substitute(text, text.match_indices('{').map(|(at, _)| (at, Quoting::Escaped)), value_of)
}

fn substitute(
    text: &str,
    places: impl Iterator<Item = (usize, Quoting)>,
    value_of: impl Fn(&str) -> Option<String>,
) -> String {
    let (mut filled, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, quoting) in places {
        let Some((name, _)) = text[at + 1..].split_once('}') else { break };
        let is_free = at >= copied && !text[..at].ends_with('$');
        let Some(value) = is_free.then(|| value_of(name)).flatten() else { continue };
        filled.push_str(&text[copied..at]);
        filled.push_str(&match quoting {
            Quoting::None => shell_words::quote(&value).into_owned(),
            Quoting::Single => value.replace('\'', r"'\''"),
            Quoting::Double => format!("\"'{}'\"", value.replace('\'', r"'\''")),
            Quoting::Escaped => value,
        });
        copied = at + name.len() + 2;
    }
    filled + &text[copied..]
}

/// The program and its arguments. Only a command that needs a shell pays for starting one.
pub(crate) fn words(command: &str) -> Result<Vec<String>, String> {
    let command = command.trim();
    let has_syntax = scan(command).any(|(_, c, quoting)| match quoting {
        Quoting::None => SHELL_SYNTAX.contains(c),
        Quoting::Double => matches!(c, '$' | '`'),
        Quoting::Single | Quoting::Escaped => false,
    });
    let in_shell = || {
        let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
        Ok(shell.into_iter().chain([command]).map(String::from).collect())
    };
    if has_syntax {
        return in_shell();
    }
    let words = shell_words::split(command).map_err(|_| "a quote is not closed".to_owned())?;
    match words.first() {
        None => Err("the command is empty".into()),
        Some(first) if SHELL_WORDS.contains(&first.as_str()) || is_assignment(first) => in_shell(),
        Some(_) => Ok(words),
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
}

/// A pattern for exactly these names, which Rust, Go and POSIX all read alike.
pub(crate) fn any_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let escape = |name: &str| -> String {
        let escaped = |c| r"\.+*?()|[{^$".contains(c).then_some('\\').into_iter().chain([c]);
        name.chars().flat_map(escaped).collect()
    };
    format!("^({})$", names.map(escape).collect::<Vec<_>>().join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shell_syntax_gets_a_shell() {
        for direct in ["app --gen=64", "app 'a | b' \"c d\"", r"app a\;b", "./a=b/app", "app '$X'"]
        {
            assert_eq!(words(direct).unwrap(), shell_words::split(direct).unwrap());
        }
        for shell in ["a | b", "a > f", "X=1 app", "app \"$X\"", "app *.txt", "exit 3", "a\nb"] {
            assert_eq!(words(shell).unwrap().last().unwrap(), shell);
        }
        assert!(words("app 'open").is_err() && words(" ").is_err());
    }

    #[test]
    fn a_value_stays_one_word_however_its_place_is_quoted() {
        let value = r#"a b'c"d $(e) `f`; {x}\"#;
        for command in ["app -{x}-", "app '-{x}-'", "app \"-{x}-\""] {
            let filled = fill(command, |name| (name == "x").then(|| value.to_owned()));
            assert_eq!(words(&filled).unwrap(), ["app".to_owned(), format!("-{value}-")]);
        }
    }

    #[test]
    fn other_braces_are_left_alone() {
        let filled = fill("awk '{print {x}}' ${x} {y} {", |name| (name == "x").then(|| "1".into()));
        assert_eq!(filled, "awk '{print 1}' ${x} {y} {");
    }

    #[test]
    fn a_filter_matches_its_names_and_no_others() {
        let names = ["sort/1.5 (big)", "a|b", "v[0]{1}"];
        let filter = regex::Regex::new(&any_of(names.into_iter())).unwrap();
        assert!(names.iter().all(|name| filter.is_match(name)));
        assert!(!["a", "sort/1x5 (big)", "xa|b"].iter().any(|name| filter.is_match(name)));
    }
}
