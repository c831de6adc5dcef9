//! JSON as Python's `json.dumps(sort_keys=True, separators=(",", ":"))` spells it.

use std::collections::BTreeMap;
use std::fmt::Write;

use jiter::{Jiter, JiterError, Peek};

const MAX_DEPTH: usize = 128;

enum JsonFault {
    Syntax(JiterError),
    RepeatedKey(String),
    TooDeep,
}

impl From<JiterError> for JsonFault {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

/// The JSON object in `text` without one of its fields, or what is wrong with it.
pub(super) fn dumps_without(field: &str, text: &str) -> Result<String, String> {
    let mut json = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let whole = fields(&mut json, 1).and_then(|fields| Ok(json.finish().map(|()| fields)?));
    let mut fields = whole.map_err(|fault| match fault {
        JsonFault::Syntax(error) => error.description(&json),
        JsonFault::RepeatedKey(key) => {
            format!("the key {key:?} appears twice at {}", json.current_position())
        }
        JsonFault::TooDeep => format!("it is nested more than {MAX_DEPTH} levels deep"),
    })?;
    fields.remove(field);
    let mut body = String::new();
    write_object(fields, &mut body);
    Ok(body)
}

/// Each value already spelled. Python sorts by code point, which is the order of UTF-8's bytes.
fn fields(json: &mut Jiter, depth: usize) -> Result<BTreeMap<String, String>, JsonFault> {
    let mut fields = BTreeMap::new();
    let mut next = json.next_object()?.map(str::to_owned);
    while let Some(key) = next {
        if fields.contains_key(&key) {
            return Err(JsonFault::RepeatedKey(key));
        }
        write_value(json, depth, fields.entry(key).or_default())?;
        next = json.next_key()?.map(str::to_owned);
    }
    Ok(fields)
}

fn write_value(json: &mut Jiter, depth: usize, out: &mut String) -> Result<(), JsonFault> {
    match json.peek()? {
        Peek::Object | Peek::Array if depth == MAX_DEPTH => return Err(JsonFault::TooDeep),
        Peek::Object => write_object(fields(json, depth + 1)?, out),
        Peek::Array => {
            out.push('[');
            let mut next = json.known_array()?;
            while next.is_some() {
                write_value(json, depth + 1, out)?;
                next = json.array_step()?;
                out.extend(next.map(|_| ','));
            }
            out.push(']');
        }
        Peek::String => write_string(json.known_str()?, out),
        _ => {
            let start = json.current_index();
            json.next_skip()?;
            out.push_str(&scalar(&String::from_utf8_lossy(json.slice_to_current(start))));
        }
    }
    Ok(())
}

fn write_object(fields: BTreeMap<String, String>, out: &mut String) {
    out.push('{');
    for (index, (key, value)) in fields.into_iter().enumerate() {
        out.extend((index > 0).then_some(','));
        write_string(&key, out);
        out.extend([":", &value]);
    }
    out.push('}');
}

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(0x08) => out.push_str("\\b"),
            Ok(0x0c) => out.push_str("\\f"),
            Ok(byte @ (b'"' | b'\\' | b'\n' | b'\r' | b'\t')) => {
                out.extend(byte.escape_ascii().map(char::from));
            }
            Ok(byte @ b' '..=b'~') => out.push(byte.into()),
            _ => write!(out, "\\u{unit:04x}").expect("a string takes any text"),
        }
    }
    out.push('"');
}

/// Words stay as they are, and so do integers, which Python keeps at any length.
fn scalar(token: &str) -> String {
    match token.parse() {
        Ok(value) if token.contains(['.', 'e', 'E']) => float(value),
        _ if token == "-0" => "0".into(),
        _ => token.into(),
    }
}

fn float(value: f64) -> String {
    let (sign, size) = (if value.is_sign_negative() { "-" } else { "" }, value.abs());
    if size.is_infinite() {
        return format!("{sign}Infinity");
    }
    let (digits, exponent) = shortest_digits(size);
    let whole = exponent.unsigned_abs() as usize + 1;
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat(whole - 2)),
        0..16 if digits.len() <= whole => format!("{sign}{digits:0<whole$}.0"),
        0..16 => format!("{sign}{}.{}", &digits[..whole], &digits[whole..]),
        _ if digits.len() == 1 => format!("{sign}{digits}e{exponent:+03}"),
        _ => format!("{sign}{}.{}e{exponent:+03}", &digits[..1], &digits[1..]),
    }
}

/// The fewest digits that name the value, and the power of ten of the first.
fn shortest_digits(size: f64) -> (String, i32) {
    let split = |text: &str| {
        let (digits, exponent) = text.split_once('e').expect("it is in scientific notation");
        (digits.replace('.', ""), exponent.parse().expect("an exponent is an integer"))
    };
    let shortest = split(&format!("{size:e}"));
    // Between two that are equally near, Python takes the even one, as Rust does only when rounding.
    let rounded = format!("{size:.*e}", shortest.0.len() - 1);
    if rounded.parse() == Ok(size) { split(&rounded) } else { shortest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelled_as_python_spells_them() {
        for (written, expected) in [
            ("[20.0, 20, -0, -0.0, 1E2, 12.50]", "[20.0,20,0,-0.0,100.0,12.5]"),
            ("[0.0001, 0.00001, 0.000016987, 5e-324]", "[0.0001,1e-05,1.6987e-05,5e-324]"),
            ("[1e15, 1e16, -1.5e100, 1e999]", "[1000000000000000.0,1e+16,-1.5e+100,Infinity]"),
            ("2.98023223876953125e-8", "2.9802322387695312e-08"),
            ("5.684341886080802e-14", "5.684341886080802e-14"),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
            (
                "[NaN, -Infinity, true, false, null, [], {}]",
                "[NaN,-Infinity,true,false,null,[],{}]",
            ),
            (
                r#""é😀\u007F\/'\"\\\b\f\n\u0001""#,
                r#""\u00e9\ud83d\ude00\u007f/'\"\\\b\f\n\u0001""#,
            ),
            (r#"{"😀": 1, "ﬁ": 2, "cut": 3}"#, r#"{"cut":3,"\ufb01":2,"\ud83d\ude00":1}"#),
        ] {
            let body = dumps_without("cut", &format!(r#"{{"cut": 0, "v": {written}}}"#));
            assert_eq!(body.unwrap(), format!(r#"{{"v":{expected}}}"#));
        }
    }
}
