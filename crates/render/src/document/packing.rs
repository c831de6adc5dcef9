//! Rows that a page unpacks when it needs them. `list.js` is the other half.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct PackedRow {
    /// The text that the filter searches.
    pub name: String,
    /// The values by which it is filtered and sorted.
    pub keys: BTreeMap<&'static str, String>,
    /// Its element. This is trusted, so it must come from a template.
    pub html: String,
}

/// JSON, compressed with gzip, in Base64. No character of that can end the element that holds it.
pub(crate) fn pack(rows: &[PackedRow]) -> String {
    let json = serde_json::to_vec(rows).expect("rows are plain text");
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(&json).and_then(|()| encoder.finish());
    STANDARD.encode(packed.expect("memory takes any bytes"))
}
