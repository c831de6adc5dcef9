//! How a POSIX shell would read each byte of a script.
//!
//! This is not a whole parser. It only chooses how a value is referred to, so where it is wrong
//! a command gets the wrong text, and nothing is executed.

/// What surrounds a byte of a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting<'a> {
    Bare,
    Single,
    Double,
    /// After a backslash.
    Escaped,
    Arithmetic,
    HereDocument,
    /// In a here-document whose delimiter is quoted, where the shell expands nothing.
    Verbatim {
        delimiter: &'a str,
    },
}

/// The characters that end a word where they are not quoted.
const WORD_ENDS: &[u8] = b" \t\n;&|()<>`";

/// Anything nested deeper is read as flat text, so that no script can overflow the stack.
const MAX_NESTING: usize = 64;

/// The quoting of each byte. A quote mark or a `$` has that of the text before it.
pub(crate) fn of_each_byte(script: &str) -> Vec<Quoting<'_>> {
    let mut scanner = Scanner { script, found: Vec::with_capacity(script.len()), nesting: 0 };
    scanner.commands(None);
    scanner.found
}

struct Scanner<'a> {
    script: &'a str,
    /// One entry for each byte that has been read.
    found: Vec<Quoting<'a>>,
    nesting: usize,
}

/// A here-document that has been announced, and whose text starts on the next line.
struct HereDocument<'a> {
    delimiter: &'a str,
    is_quoted: bool,
    strips_tabs: bool,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.script.as_bytes()[self.found.len()..]
    }

    fn advance(&mut self, count: usize, quoting: Quoting<'a>) {
        self.found.extend(std::iter::repeat_n(quoting, count.min(self.rest().len())));
    }

    fn distance_to(&self, byte: u8) -> usize {
        self.rest().iter().take_while(|&&other| other != byte).count()
    }

    /// Reads commands up to and including `closer`, or else to the end of the script.
    fn commands(&mut self, closer: Option<u8>) {
        let (mut parentheses, mut cases, mut starts_word) = (0_usize, 0_usize, true);
        let mut announced = Vec::new();
        while let rest @ &[byte, ..] = self.rest() {
            // Each pattern of a `case` ends in a parenthesis that closes nothing.
            if Some(byte) == closer && (byte == b'`' || parentheses + cases == 0) {
                return self.advance(1, Quoting::Bare);
            }
            if starts_word {
                match rest.split(|byte| WORD_ENDS.contains(byte)).next() {
                    Some(b"case") => cases += 1,
                    Some(b"esac") => cases = cases.saturating_sub(1),
                    _ => {}
                }
            }
            match rest {
                [b'#', ..] if starts_word => self.advance(self.distance_to(b'\n'), Quoting::Bare),
                [b'\'', ..] => {
                    self.advance(1, Quoting::Bare);
                    self.advance(self.distance_to(b'\'') + 1, Quoting::Single);
                }
                [b'"', ..] => self.double_quotes(),
                [b'<', b'<', b'<', ..] => self.advance(3, Quoting::Bare),
                [b'<', b'<', ..] => announced.push(self.announcement()),
                [b'\n', ..] => {
                    self.advance(1, Quoting::Bare);
                    announced.drain(..).for_each(|document| self.here_document(&document));
                }
                [b'(', ..] if let Some(length) = arithmetic_length(rest) => {
                    self.advance(1, Quoting::Bare);
                    self.expansions(length - 1, Quoting::Arithmetic);
                }
                [b'(' | b')', ..] => {
                    parentheses =
                        if byte == b'(' { parentheses + 1 } else { parentheses.saturating_sub(1) };
                    self.advance(1, Quoting::Bare);
                }
                _ => self.expansion_or_byte(Quoting::Bare),
            }
            starts_word = byte != b'`' && WORD_ENDS.contains(&byte);
        }
    }

    fn double_quotes(&mut self) {
        self.advance(1, Quoting::Bare);
        while self.rest().first().is_some_and(|&byte| byte != b'"') {
            self.expansion_or_byte(Quoting::Double);
        }
        self.advance(1, Quoting::Double);
    }

    /// Reads `length` bytes in which a quote mark means nothing, but `$(...)` does.
    fn expansions(&mut self, length: usize, quoting: Quoting<'a>) {
        let end = self.script.len().min(self.found.len() + length);
        while self.found.len() < end {
            self.expansion_or_byte(quoting);
        }
    }

    fn expansion_or_byte(&mut self, quoting: Quoting<'a>) {
        let rest = self.rest();
        self.advance(1, quoting);
        self.nesting += 1;
        match rest {
            [b'\\', ..] => self.advance(1, Quoting::Escaped),
            _ if self.nesting > MAX_NESTING => {}
            [b'`', ..] => self.commands(Some(b'`')),
            [b'$', after @ ..] if let Some(length) = arithmetic_length(after) => {
                self.expansions(length, Quoting::Arithmetic);
            }
            [b'$', b'(', ..] => {
                self.advance(1, quoting);
                self.commands(Some(b')'));
            }
            // This is bash's older spelling of arithmetic.
            [b'$', b'[', ..] => self.expansions(self.distance_to(b']'), Quoting::Arithmetic),
            _ => {}
        }
        self.nesting -= 1;
    }

    /// Reads `<<WORD` or `<<-WORD`.
    fn announcement(&mut self) -> HereDocument<'a> {
        let strips_tabs = self.rest().starts_with(b"<<-");
        self.advance(2 + usize::from(strips_tabs), Quoting::Bare);
        let blanks = self.rest().iter().take_while(|byte| b" \t".contains(byte)).count();
        self.advance(blanks, Quoting::Bare);
        let rest = &self.script[self.found.len()..];
        let length = match rest.bytes().next() {
            Some(mark @ (b'\'' | b'"')) => rest[1..].find(char::from(mark)).map_or(1, |at| at + 2),
            _ => rest.bytes().take_while(|byte| !WORD_ENDS.contains(byte)).count(),
        };
        self.advance(length, Quoting::Bare);
        let (word, marks) = (&rest[..length], ['\'', '"', '\\']);
        let delimiter = word.trim_matches(marks);
        HereDocument { delimiter, is_quoted: word.contains(marks), strips_tabs }
    }

    fn here_document(&mut self, document: &HereDocument<'a>) {
        let &HereDocument { delimiter, is_quoted, strips_tabs } = document;
        let is_text = |line: &&[u8]| {
            let tabs = line.iter().take_while(|&&byte| strips_tabs && byte == b'\t').count();
            line[tabs..] != *delimiter.as_bytes()
        };
        let lines = self.rest().split(|&byte| byte == b'\n').take_while(is_text);
        let length = lines.map(|line| line.len() + 1).sum();
        if is_quoted {
            self.advance(length, Quoting::Verbatim { delimiter });
        } else {
            self.expansions(length, Quoting::HereDocument);
        }
        self.advance(self.distance_to(b'\n') + 1, Quoting::Bare);
    }
}

/// The length of the `((...))` that `text` starts with. `((a); b)` is two subshells instead.
fn arithmetic_length(text: &[u8]) -> Option<usize> {
    let inside = text.strip_prefix(b"((")?;
    let mut open = 1;
    let close = inside.iter().position(|&byte| {
        open += i32::from(byte == b'(') - i32::from(byte == b')');
        open == 0
    })?;
    (inside.get(close + 1) == Some(&b')')).then_some(close + 4)
}
