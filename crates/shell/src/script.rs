//! Hands a command to `sh` so that the shell never parses the text of a value.

use super::placeholder::{Placeholder, replace};
use super::quoting::Quoting;

/// The shell, its flag and the script, followed by the values that the script refers to.
pub(crate) fn words(
    template: &str,
    placeholders: &[Placeholder<'_>],
    quoting: &[Quoting<'_>],
) -> Result<Vec<String>, String> {
    let mut arguments = Vec::new();
    let mut texts = Vec::new();
    for Placeholder { span, name, value } in placeholders {
        let quoting = quoting[span.start];
        if fits_as_it_is(value, quoting) {
            texts.push(value.clone());
            continue;
        }
        if let Some(obstacle) = obstacle_to_variables(quoting) {
            return Err(format!("{{{name}}} {obstacle}"));
        }
        arguments.push(value.clone());
        let reference = reference(arguments.len());
        texts.push(if quoting == Quoting::Single { format!("'{reference}'") } else { reference });
    }
    let script = replace(template, placeholders.iter().zip(texts));
    let [shell, flag] = ["/bin/sh", "-c"];
    if arguments.is_empty() {
        return Ok(vec![shell.into(), flag.into(), script]);
    }
    let script = prelude(arguments.len()) + &script;
    // The first word after the script is its `$0`.
    Ok([shell, flag, &script, shell].map(String::from).into_iter().chain(arguments).collect())
}

/// Moves the arguments to variables, because a function has a `$1` of its own.
fn prelude(count: usize) -> String {
    let variables: String = (1..=count).map(|n| format!("iron_{n}=${{{n}}}; ")).collect();
    format!("{variables}shift {count}; ")
}

/// Unlike `"$v"`, this is one word in double quotes and in a here-document too.
fn reference(number: usize) -> String {
    format!("${{iron_{number}+\"$iron_{number}\"}}")
}

/// Roughly the words of the script that a shell is given, with its values in place. They serve to
/// find the program that it starts, and must not be run.
pub fn words_of_script(words: &[String]) -> Option<Vec<String>> {
    let [_, flag, script, rest @ ..] = words else { return None };
    let values = rest.get(1..).unwrap_or_default();
    let script = script.strip_prefix(&prelude(values.len())).unwrap_or(script);
    let script = values.iter().zip(1..).fold(script.to_owned(), |script, (value, number)| {
        script.replace(&reference(number), &shell_words::quote(value))
    });
    (flag == "-c").then(|| shell_words::split(&script).unwrap_or_default())
}

/// Whether the value means nothing to the shell, and so can be written into the script.
fn fits_as_it_is(value: &str, quoting: Quoting<'_>) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+.,:/@".contains(c);
    let suits_its_place = match quoting {
        // In arithmetic a name is a variable, whose text bash goes on to evaluate.
        Quoting::Arithmetic => !value
            .split(|c| "-+.,:/@".contains(c))
            .any(|term| term.starts_with(|c: char| !c.is_ascii_digit())),
        // Even a plain word could be the one that ends the here-document.
        Quoting::HereDocument => false,
        Quoting::Verbatim { delimiter } => value != delimiter,
        _ => true,
    };
    !value.is_empty() && value.chars().all(is_plain) && suits_its_place
}

/// Why a variable cannot carry a value to this place, and what to do about it.
fn obstacle_to_variables(quoting: Quoting<'_>) -> Option<&'static str> {
    match quoting {
        Quoting::Arithmetic => Some("is used in shell arithmetic, so its value must be a number"),
        Quoting::Verbatim { .. } => Some(
            "is in a quoted here-document, which can take only a plain word; remove the quotes \
             from the word after `<<`, or pass the value in `env`",
        ),
        _ => None,
    }
}
