//! One way to link a program again, with its functions in other places.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::Layout;

/// The size of a cache line, and of the window in which a processor fetches instructions.
const LINE: u32 = 64;

/// How many groups GNU ld's script sorts the functions into.
const GROUPS: usize = 200;

/// With one of these flags, the user has laid the program out, and a loss may lie in just that.
const OWN_ORDERS: [&str; 4] =
    ["--symbol-ordering-file", "--section-ordering-file", "--call-graph-ordering-file", "--script"];

/// A command in which `{output}`, `{script}` and `{seed}` are filled in for each layout.
#[derive(Debug, Clone)]
pub struct Link {
    pub style: Style,
    pub words: Vec<String>,
    pub folder: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A script aligns every function, and lld shuffles them.
    Lld,
    /// A script aligns every function, and orders them in groups by chance parts of their names.
    GnuLd,
    GoAligned,
    GoUnaligned,
    /// The system's linker moves all of Go's code by a chance amount. Go aligns to half a line, so
    /// each layout is a twin of two links half a line apart, and every function gets both places.
    GoShifted,
}

impl Link {
    /// The ways to repeat a C compiler's link command, the best first.
    pub fn replaying(mut words: Vec<String>, folder: &Path) -> Vec<Self> {
        let is_own_order = |flag: &str| {
            flag.starts_with("-T") || OWN_ORDERS.iter().any(|own| flag.starts_with(own))
        };
        if words.iter().flat_map(|word| word.split(',')).any(is_own_order) {
            return Vec::new();
        }
        // lld would drop GCC's link-time optimisation in silence. That compiles as it links, and
        // must then be told again to give each function a section.
        let has_gcc_lto = words.iter().any(|word| has_gcc_bytecode(&folder.join(word)));
        words.extend(has_gcc_lto.then(|| "-ffunction-sections".to_owned()));
        let shuffle = "-Wl,--shuffle-sections=.text*={seed}";
        let ways: [(Style, &[&str]); 4] = [
            (Style::Lld, &[shuffle]),
            (Style::Lld, &[shuffle, "-fuse-ld=lld"]),
            (Style::GnuLd, &[]),
            (Style::GnuLd, &["-fuse-ld=bfd"]),
        ];
        ways.iter()
            .filter(|(_, flags)| !(has_gcc_lto && flags.contains(&"-fuse-ld=lld")))
            .filter_map(|&(style, flags)| Self::replayed(style, words.clone(), flags, folder))
            .collect()
    }

    /// A C compiler's link command, with a script and some more flags. None if it names no output.
    pub fn replayed(
        style: Style,
        mut words: Vec<String>,
        flags: &[&str],
        folder: &Path,
    ) -> Option<Self> {
        let flag = words.iter().rposition(|word| word == "-o")?;
        *words.get_mut(flag + 1)? = "{output}".into();
        words.extend(
            ["-Wl,--strip-debug", "-T", "{script}"]
                .iter()
                .chain(flags)
                .map(|&flag| flag.to_owned()),
        );
        Some(Self { style, words, folder: folder.into() })
    }
}

/// Whether an input of a link is an object file, or an archive, for GCC's link-time optimisation.
fn has_gcc_bytecode(input: &Path) -> bool {
    let section = || regex::bytes::Regex::new(r"\.gnu\.lto_\.").expect("it is valid");
    input.extension().is_some_and(|ending| ending == "o" || ending == "a")
        && fs::read(input).is_ok_and(|bytes| section().is_match(&bytes))
}

impl Style {
    pub fn layout(self) -> Layout {
        if self == Self::GoShifted { Layout::Shifted } else { Layout::Shuffled }
    }

    /// How many links make one layout.
    pub fn twins(self) -> u32 {
        if self == Self::GoShifted { 2 } else { 1 }
    }

    /// What this way cannot do, and what would do better.
    pub fn shortfall(self) -> Option<&'static str> {
        match self {
            Self::Lld | Self::GoAligned => None,
            Self::GnuLd => Some(
                "GNU ld can move functions only in groups; with lld 13 or later installed, iron \
                 shuffles each one",
            ),
            Self::GoUnaligned => Some(
                "this Go cannot align functions, so their layout adds noise; Go 1.25 or later can",
            ),
            Self::GoShifted => Some(
                "this Go can neither align nor shuffle functions, so iron only shifts the code, and \
                 a change must be 1% larger to count; Go 1.25 or later can do both",
            ),
        }
    }

    /// The linker script of one link.
    pub fn script(self, seed: u32, twin: u32) -> String {
        let mut dice = fastrand::Rng::with_seed(seed.into());
        let section = match self {
            Self::GoAligned | Self::GoUnaligned => return String::new(),
            Self::Lld => {
                let text = format!(".text : SUBALIGN({LINE}) {{ *(.text .text.*) }}");
                return format!("SECTIONS {{ {text} }} INSERT BEFORE .init;\n");
            }
            Self::GnuLd => {
                let mut groups = String::new();
                for _ in 0..GROUPS {
                    let part: String =
                        (0..2).map(|_| dice.alphanumeric().to_ascii_lowercase()).collect();
                    _ = writeln!(groups, "*(.text.*{part}*) . += {};", LINE * dice.u32(0..4));
                }
                format!("SUBALIGN({LINE}) {{\n{groups}*(.text .text.*) }}")
            }
            Self::GoShifted => {
                let shift = LINE * dice.u32(1..=512) + twin * LINE / 2;
                format!("ALIGN({LINE}) {{ . += {shift}; *(.text) }}")
            }
        };
        format!("SECTIONS {{ .text.iron : {section} }} INSERT BEFORE .text;\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replayed_link_writes_elsewhere_and_keeps_its_inputs() {
        let words = ["cc", "main.o", "-o", "bench", "-lm"].map(String::from).into();
        let links = Link::replaying(words, "build".as_ref());
        assert_eq!(links[0].words[..5], ["cc", "main.o", "-o", "{output}", "-lm"]);
        assert!(Link::replaying(vec!["cc".into(), "-o".into()], "build".as_ref()).is_empty());
    }

    #[test]
    fn a_replayed_link_keeps_link_time_optimisation_and_an_order_of_the_users_own() {
        let folder = iron_process::temporary_folder().unwrap();
        fs::write(folder.path().join("plain.o"), "\0.text\0").unwrap();
        fs::write(folder.path().join("libfat.a"), "\0.text\0.gnu.lto_.opts\0").unwrap();
        let links = |input: &str| {
            Link::replaying(["cc", input, "-o", "bench"].map(String::from).into(), folder.path())
        };
        let brings_lld = |link: &Link| link.words.iter().any(|word| word == "-fuse-ld=lld");
        assert!(links("plain.o").iter().any(brings_lld));
        assert!(!links("libfat.a").is_empty() && !links("libfat.a").iter().any(brings_lld));
        assert!(links("-Wl,--symbol-ordering-file=hot.txt").is_empty());
    }

    #[test]
    fn twins_lie_half_a_line_apart() {
        let shift = |twin| {
            let script = Style::GoShifted.script(7, twin);
            script.split("+= ").nth(1).unwrap().split(';').next().unwrap().parse::<u32>().unwrap()
        };
        assert_eq!((shift(0) % LINE, shift(1) - shift(0)), (0, LINE / 2));
    }
}
