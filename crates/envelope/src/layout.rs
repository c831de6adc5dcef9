//! Indented JSON that keeps a list of numbers on one line.

use serde_json::Value;

pub(crate) fn to_text(document: &Value) -> String {
    let mut text = String::new();
    write(document, 0, &mut text);
    text.push('\n');
    text
}

fn write(value: &Value, depth: usize, text: &mut String) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            block(['{', '}'], fields.iter().map(|(k, v)| (Some(k.as_str()), v)), depth, text);
        }
        Value::Array(items) if !items.iter().all(is_short) => {
            block(['[', ']'], items.iter().map(|item| (None, item)), depth, text);
        }
        _ => text.push_str(&value.to_string()),
    }
}

/// A number, or a run of one sample.
fn is_short(item: &Value) -> bool {
    item.is_number() || item.as_array().is_some_and(|run| run.len() <= 1)
}

fn block<'a>(
    [open, close]: [char; 2],
    entries: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    depth: usize,
    text: &mut String,
) {
    let indent = "  ".repeat(depth);
    text.push(open);
    for (index, (key, value)) in entries.enumerate() {
        text.extend([if index == 0 { "\n  " } else { ",\n  " }, &indent]);
        if let Some(key) = key {
            text.extend([&Value::from(key).to_string(), ": "]);
        }
        write(value, depth + 1, text);
    }
    text.extend(["\n", &indent]);
    text.push(close);
}
