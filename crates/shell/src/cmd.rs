//! Commands on Windows. There a backslash is part of a path, only double quotes group words, and
//! the shell is `cmd`, in which other characters are syntax than in `sh`.

use super::placeholder::{GAP, Placeholder, fill_gaps, placeholders, replace};

/// The words before a script. `/D` skips the user's AutoRun commands, `/V:OFF` keeps `!` plain,
/// and with `/S` cmd strips the first and the last quote of the script and keeps all others.
pub const SHELL: [&str; 5] = ["cmd", "/D", "/V:OFF", "/S", "/C"];

/// Outside quotes, each of these means something to cmd. `%` does inside them too.
const SYNTAX: &str = "|&<>()^\n";

/// Words that only cmd can run.
const SHELL_WORDS: [&str; 27] = [
    "call", "cd", "chdir", "cls", "copy", "del", "dir", "echo", "erase", "exit", "for", "if", "md",
    "mkdir", "mklink", "move", "popd", "pushd", "rd", "rem", "ren", "rename", "rmdir", "set",
    "start", "type", "ver",
];

/// The program and its arguments, or [`SHELL`] and a script, which must reach cmd as it is.
pub(crate) fn words_with(
    template: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> Result<Vec<String>, String> {
    let placeholders = placeholders(template, |_| true, value_of);
    let with_gaps = replace(template, placeholders.iter().map(|found| (found, GAP.to_string())));
    if !has_shell_syntax(&with_gaps) {
        let words = split(&with_gaps)?;
        let first = words.first().ok_or("the command is empty")?;
        if !SHELL_WORDS.contains(&first.to_ascii_lowercase().as_str()) {
            return Ok(fill_gaps(&words, &placeholders));
        }
    }
    let texts = placeholders.iter().map(|found| Ok((found, quote(found, template)?)));
    let script = replace(template, texts.collect::<Result<Vec<_>, String>>()?.into_iter());
    // cmd would run the first line, and drop the others in silence.
    let lines = Vec::from_iter(script.lines().filter(|line| !line.trim().is_empty()));
    if lines.len() > 1 {
        return Err(
            "cmd runs only one line; join the lines with &&, or move them to a script".into()
        );
    }
    Ok(SHELL.into_iter().map(String::from).chain([script]).collect())
}

pub(crate) fn has_shell_syntax(command: &str) -> bool {
    let mut unquoted = command.split('"').step_by(2);
    command.matches('%').count() > 1 || unquoted.any(|text| text.contains(|c| SYNTAX.contains(c)))
}

/// Splits a line as the C runtime does. Backslashes are plain unless a quote follows them: then
/// each pair is one backslash, and one that is left over makes the quote plain.
fn split(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            ' ' | '\t' if !is_quoted => words.extend(word.take()),
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - usize::div_ceil(backslashes, 2));
                if backslashes % 2 == 1 || is_quoted && characters.next_if_eq(&'"').is_some() {
                    word.push('"');
                } else {
                    is_quoted = !is_quoted;
                }
            }
            other => word.get_or_insert_default().push(other),
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    if is_quoted { Err("a quote is not closed".into()) } else { Ok(words) }
}

/// A value as text that cmd passes on untouched, and that the program reads as one word.
fn quote(
    Placeholder { span, name, value }: &Placeholder<'_>,
    line: &str,
) -> Result<String, String> {
    let (before, after) = (&line[..span.start], &line[span.end..]);
    if value.contains(['"', '%', '\n', '\r']) || before.ends_with('^') {
        return Err(format!(
            "{{{name}}} has a quote, a % or a line break, or follows a ^, so cmd would interpret \
             it; move the shell syntax into a script, and give it the value as an argument"
        ));
    }
    // Backslashes before a closing quote are doubled, so that they do not make it plain.
    let closable = format!("{value}{}", &value[value.trim_end_matches('\\').len()..]);
    let is_plain = |c: char| c.is_alphanumeric() || "_-+.:/@\\".contains(c);
    Ok(if before.matches('"').count() % 2 == 1 {
        if after.starts_with('"') { closable } else { value.clone() }
    } else if !value.is_empty() && value.chars().all(is_plain) {
        value.clone()
    } else {
        // A backslash of the command itself would make the opening quote plain.
        format!("{}\"{closable}\"", &before[before.trim_end_matches('\\').len()..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_x(template: &str, value: &str) -> Result<Vec<String>, String> {
        words_with(template, |name| (name == "x").then(|| value.to_owned()))
    }

    #[test]
    fn backslashes_and_the_syntax_of_sh_are_plain() {
        for (line, words) in [
            (r"target\release\app.exe --n=1", &[r"target\release\app.exe", "--n=1"][..]),
            (r#""C:\My Tools\app" "a & b" """#, &[r"C:\My Tools\app", "a & b", ""]),
            (r"app it's $x *.txt #1 5%", &["app", "it's", "$x", "*.txt", "#1", "5%"]),
            (r#"app a\\\"b "c\\" \\host\share"#, &["app", r#"a\"b"#, r"c\", r"\\host\share"]),
            ("app --to={x}", &["app", r#"--to=a "b" & %c%"#]),
        ] {
            assert_eq!(with_x(line, r#"a "b" & %c%"#).unwrap(), words);
        }
        assert!(with_x("app \"open", "").is_err() && with_x("", "").is_err());
    }

    #[test]
    fn only_the_syntax_of_cmd_gets_a_shell() {
        for line in ["a | b", "a && b", r#"app "%TEMP%""#, "app ^&", "ECHO hi", "app 'a > b'"] {
            assert_eq!(with_x(line, "").unwrap(), [&SHELL[..], &[line]].concat());
        }
        assert!(with_x("a\nb", "").unwrap_err().contains("one line"));
    }

    #[test]
    fn a_value_in_a_script_stays_one_word_of_text() {
        for value in ["^(a|b)$", r"C:\My Files\", "a & b", "", "plain", "x=1,2"] {
            for (place, prefix) in [("{x}", ""), ("\"{x}\"", ""), (r"out\{x}", r"out\")] {
                let script = with_x(&format!("app {place} >log"), value).unwrap().pop().unwrap();
                let command = script.strip_suffix(" >log").unwrap();
                assert!(!has_shell_syntax(command), "{script}");
                assert_eq!(split(command).unwrap(), ["app", &format!("{prefix}{value}")]);
            }
        }
        for value in ["%PATH%", "\" & calc", "a\nb"] {
            assert!(with_x("app {x} >log", value).unwrap_err().contains("cmd would interpret"));
        }
    }
}
