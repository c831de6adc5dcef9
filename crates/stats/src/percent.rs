/// A fraction in per cent, for a sentence.
pub fn percent(fraction: f64) -> String {
    // Most rows of a large suite come here, and an integer is far quicker to write than a float.
    if (0.0995..1e6).contains(&fraction) {
        return format!("{}%", (fraction * 100.0).round_ties_even() as u32);
    }
    let decimals = usize::from(fraction.abs() < 0.0995);
    let mut text = format!("{:.decimals$}", fraction * 100.0);
    text.truncate(text.strip_suffix(".0").unwrap_or(&text).len());
    text + "%"
}
