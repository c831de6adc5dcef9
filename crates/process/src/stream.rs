//! What is kept of a program's output, in bounded memory.

/// The most that is kept of a stream that results are read from.
pub(super) const MOST_KEPT: usize = 64 << 20;

const TAIL_BYTES: usize = 4096;
const TAIL_LINES: usize = 15;

#[derive(Debug)]
pub struct Stream {
    bytes: Vec<u8>,
    /// Beyond this many bytes it is flooded. Without a limit, only its end is kept.
    limit: Option<usize>,
}

impl Stream {
    pub(super) fn new(keeps_all: bool) -> Self {
        Self { bytes: Vec::new(), limit: keeps_all.then_some(MOST_KEPT) }
    }

    pub(super) fn unlimited() -> Self {
        Self { bytes: Vec::new(), limit: Some(usize::MAX) }
    }

    pub(super) fn push(&mut self, chunk: &[u8]) {
        if self.limit.is_none() {
            self.bytes.extend(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
            self.bytes.drain(..self.bytes.len().saturating_sub(TAIL_BYTES));
        } else if !self.is_flooded() {
            self.bytes.extend(chunk);
        }
    }

    pub(super) fn is_flooded(&self) -> bool {
        self.limit.is_some_and(|limit| self.bytes.len() > limit)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn tail(&self) -> String {
        let text =
            iron_readers::plain::text(&self.bytes[self.bytes.len().saturating_sub(TAIL_BYTES)..]);
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}
