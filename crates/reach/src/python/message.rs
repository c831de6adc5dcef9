//! What the hook says to the tracer.
//!
//! It asks whether a made-up path exists. So a message needs no channel that a child would have to
//! inherit, and it arrives in order with all else that the thread does.

use crate::reason::Reason;
use crate::recorder::Recorder;

const PREFIX: &[u8] = b"/dev/null/iron:";

pub(crate) struct Message<'a> {
    kind: &'a [u8],
    text: &'a [u8],
}

impl<'a> Message<'a> {
    pub(crate) fn parse(path: &'a [u8]) -> Option<Self> {
        let mut parts = path.strip_prefix(PREFIX)?.splitn(2, |&byte| byte == b':');
        Some(Self { kind: parts.next()?, text: parts.next()? })
    }

    /// Records it. If it excuses the thread's next use of a path, this gives that path.
    pub(crate) fn deliver(self, recorder: &mut Recorder) -> Option<Vec<u8>> {
        let text = || String::from_utf8_lossy(self.text).into_owned();
        match self.kind {
            b"excuse" => return Some(self.text.to_vec()),
            b"case" => recorder.begin_case(text()),
            b"end" => recorder.end_cases(),
            b"function" => recorder.add(Reason::Function(text())),
            b"lasting" => {
                recorder.add(Reason::Function(text()));
                recorder.trace().stage().is_lasting = true;
            }
            b"leaves" => recorder.trace().stage().is_lasting = true,
            b"import" => recorder.add(Reason::Import(text().into())),
            _ => recorder.add(Reason::Unseen(text())),
        }
        None
    }
}
