//! From a file to clean text, within the size limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use memchr::{memchr, memchr_iter, memchr3, memmem};

use crate::Error;
use crate::error::Fault;
use crate::limits::{self, MAX_BYTES};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The bytes of a file as they are on disk, unless there are more than iron's limit of 512 MiB.
pub fn load_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read_limited(file, size, &path.display().to_string())
}

/// As [`load_bytes`], for a stream such as stdin. Errors call it `origin`.
pub fn load_stream(from: impl Read, origin: &str) -> Result<Vec<u8>, Error> {
    read_limited(from, 0, origin)
}

/// The text of JSON that the caller parses itself, unless it holds more than iron's limits allow.
pub fn json_text<'a>(bytes: &'a [u8], origin: &str) -> Result<Cow<'a, str>, Error> {
    let (text, _) = decode_limited(bytes, origin)?;
    limits::check_json(&text).map_err(|excess| excess.of(origin))?;
    Ok(text)
}

/// `expected` is the size where that is known, and otherwise zero.
fn read_limited(from: impl Read, expected: u64, origin: &str) -> Result<Vec<u8>, Error> {
    check_size(expected, origin)?;
    let mut bytes = Vec::with_capacity(expected as usize);
    let outcome = from.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    check_size(bytes.len() as u64, origin)?;
    // A buffer that grew by doubling may be half empty.
    bytes.shrink_to_fit();
    outcome.map(|_| bytes).map_err(|cause| Error::Io { origin: origin.into(), cause })
}

fn check_size(size: u64, origin: &str) -> Result<(), Error> {
    if size > MAX_BYTES { Err(Error::TooLarge { origin: origin.into() }) } else { Ok(()) }
}

pub(crate) fn unpack<'a>(bytes: &'a [u8], origin: &str) -> Result<Cow<'a, [u8]>, Error> {
    check_size(bytes.len() as u64, origin)?;
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes.into());
    }
    match read_limited(MultiGzDecoder::new(bytes), 0, origin) {
        Err(Error::Io { cause, .. }) => {
            Err(Fault::from(format!("its gzip data is damaged or truncated: {cause}")).of(origin))
        }
        unpacked => unpacked.map(Cow::from),
    }
}

/// Text whose lines end in `\n`, without colour codes, and whether any bytes were not text.
pub(crate) fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    (clean(text), damaged)
}

/// As [`decode`], within the size limit. Each byte that is not text becomes three.
pub(crate) fn decode_limited<'a>(
    bytes: &'a [u8],
    origin: &str,
) -> Result<(Cow<'a, str>, bool), Error> {
    let (mut text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    check_size(text.len() as u64, origin)?;
    if let Cow::Owned(text) = &mut text {
        text.shrink_to_fit();
    }
    Ok((clean(text), damaged))
}

fn clean(mut text: Cow<'_, str>) -> Cow<'_, str> {
    // Most files need nothing, which one pass over them shows.
    if memchr3(b'\r', 0x1b, BYTE_ORDER_MARK.as_bytes()[0], text.as_bytes()).is_none() {
        return text;
    }
    if memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if memchr(0x1b, text.as_bytes()).is_some() {
        text = anstream::adapter::strip_str(&text).to_string().into();
    }
    // Files that were joined keep their marks in the middle.
    if memmem::find(text.as_bytes(), BYTE_ORDER_MARK.as_bytes()).is_some() {
        text = text.replace(BYTE_ORDER_MARK, "").into();
    }
    text
}

/// Each line with its `\n`. On a large file this is several times as fast as `str::lines`.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// What follows `prefix`, in whatever letter case the text has it.
#[inline]
pub(crate) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    (start == prefix || start.eq_ignore_ascii_case(prefix)).then_some(rest)
}

/// The start of a piece of input, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().filter(|c| !c.is_control()).take(41).collect();
    if shown.chars().count() > 40 {
        shown.pop();
        shown.push('…');
    }
    shown
}
