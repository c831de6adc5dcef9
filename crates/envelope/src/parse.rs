//! JSON text into an envelope, with an error that names the place at fault.

use serde::Deserialize;

use crate::{Envelope, Error, SCHEMA_VERSION};

pub(crate) fn envelope(text: &str) -> Result<Envelope, Error> {
    #[derive(Deserialize)]
    struct Version {
        schema_version: u64,
    }

    let parsed = serde_json::from_str::<Envelope>(text);
    // A later version may not fit these types at all, and must still be refused by name.
    let version = match &parsed {
        Ok(envelope) => Some(envelope.schema_version.into()),
        Err(_) => serde_json::from_str::<Version>(text).ok().map(|v| v.schema_version),
    };
    match version {
        Some(0) => Err(Error::Invalid {
            place: "schema_version: ".into(),
            cause: "versions start at 1".into(),
        }),
        Some(version) if version > SCHEMA_VERSION.into() => Err(Error::TooNew(version)),
        _ => parsed.map_err(|error| locate(text, &error)),
    }
}

/// Tracking the path slows parsing, so it is done only once the text is known to be wrong.
fn locate(text: &str, error: &serde_json::Error) -> Error {
    let mut json = serde_json::Deserializer::from_str(text);
    let place = match serde_path_to_error::deserialize::<_, Envelope>(&mut json) {
        Err(error) if error.path().iter().len() > 0 => format!("{}: ", error.path()),
        _ => String::new(),
    };
    let cause = if error.is_eof() {
        format!("the file ends too early, at line {}; it may be truncated", error.line())
    } else {
        error.to_string()
    };
    Error::Invalid { place, cause }
}
