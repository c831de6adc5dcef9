use super::version::is_commit;
use super::{NOT_APPLICABLE, Version, starts_with_digit, tidy};

/// Canonical names, and the other spellings of each once all but letters and digits is dropped.
const NAMES: &[(&str, &[&str])] = &[
    ("exllamav2", &["exllamav2", "exllama2", "exl2"]),
    ("exllamav3", &["exllamav3", "exllama3", "exl3"]),
    ("koboldcpp", &["koboldcpp"]),
    ("llama-cpp-python", &["llamacpppython"]),
    ("llama.cpp", &["llamacpp", "llamabench", "llamaserver", "llamacli"]),
    ("lm-studio", &["lmstudio"]),
    ("mlc-llm", &["mlcllm"]),
    ("mlx", &["mlx"]),
    ("mlx-lm", &["mlxlm"]),
    ("ollama", &["ollama"]),
    ("sglang", &["sglang"]),
    ("tensorrt-llm", &["tensorrtllm", "trtllm"]),
    ("tgi", &["tgi", "textgenerationinference"]),
    ("vllm", &["vllm"]),
];

const SEPARATORS: [char; 7] = [' ', '-', '_', '@', '=', ':', '/'];

/// A runtime and its version, either of which may be blank.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Runtime {
    /// The canonical name.
    pub name: Option<String>,
    /// The version.
    pub version: Option<Version>,
}

impl Runtime {
    /// Reads free text, such as `vLLM v0.6.4`, `vllm==0.6.4`, `vllm` or `0.6.4`.
    pub fn parse(text: &str) -> Self {
        Self::from_parts(Some(text), None)
    }

    /// A version that is stated apart wins over one within the name.
    pub(crate) fn from_parts(text: Option<&str>, version: Option<&str>) -> Self {
        let text = text.and_then(tidy).unwrap_or_default();
        if text == NOT_APPLICABLE {
            return Self { name: None, version: Version::parse(None, &text) };
        }
        let (name, within) = text.split_at(version_start(&text).unwrap_or(text.len()));
        let name = runtime_name(name);
        let within = within.trim_start_matches('(').trim_end_matches(')');
        let parse = |text| Version::parse(name.as_deref(), text);
        Self { version: version.and_then(parse).or_else(|| parse(within)), name }
    }

    /// As much as is known, such as `vllm 0.6.4`.
    pub fn label(&self) -> Option<String> {
        match (&self.name, &self.version) {
            (Some(name), Some(version)) => Some(format!("{name} {version}")),
            (Some(name), None) => Some(name.clone()),
            (None, version) => version.as_ref().map(Version::to_string),
        }
    }
}

/// The canonical form of a name that has no version in it.
pub(crate) fn runtime_name(text: &str) -> Option<String> {
    let text = tidy(text.trim_end_matches(SEPARATORS))?;
    Some(known_name(&text).map_or_else(|| text.replace([' ', '_'], "-"), str::to_owned))
}

fn known_name(text: &str) -> Option<&'static str> {
    let letters = || text.bytes().filter(|byte| !byte.is_ascii_punctuation() && *byte != b' ');
    let is_spelled = |spelling: &&str| spelling.bytes().eq(letters());
    NAMES.iter().find(|(_, spellings)| spellings.iter().any(is_spelled)).map(|&(name, _)| name)
}

fn version_start(text: &str) -> Option<usize> {
    if known_name(text).is_some() {
        return None;
    }
    let after = |separators: &'static [char]| text.match_indices(separators).map(|(at, _)| at + 1);
    // Whatever follows a known name is its version, but `vllm-ascend` is another project.
    let after_known = after(&[' ', '@', '=', ':'])
        .rev()
        .find(|&at| known_name(&text[..at]).is_some() && !text[at..].starts_with(SEPARATORS));
    let numbered =
        || std::iter::once(0).chain(after(&SEPARATORS)).find(|&at| looks_like_version(&text[at..]));
    let glued = || {
        let digit = text.find(|c: char| c.is_ascii_digit())?;
        let name = &text[..digit];
        [name, name.trim_end_matches(['v', 'b'])].into_iter().find(|n| known_name(n).is_some())
    };
    match (after_known, numbered()) {
        (Some(known), Some(numbered))
            if known < numbered && text[known..numbered].ends_with(' ') =>
        {
            Some(if looks_like_version(&text[known..]) { known } else { numbered })
        }
        (known, numbered) => known.or(numbered).or_else(|| glued().map(str::len)),
    }
}

fn looks_like_version(text: &str) -> bool {
    starts_with_digit(text.strip_prefix(['v', 'b']).unwrap_or(text))
        || ["version", "build ", "build:", "release "].iter().any(|word| text.starts_with(word))
        || is_commit(text)
        || tidy(text).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_text_gives_a_name_and_a_version() {
        for (expected, spellings) in [
            ("vllm 0.6.4", &["vLLM v0.6.4", "vllm==0.6.4", "VLLM-0.6.4", "vllm@v0.6.4"][..]),
            ("vllm 0.6.4", &["vllm0.6.4", "vllmv0.6.4", "vllm/0.6.4", "vLLM version 0.6.4"]),
            ("llama.cpp b3421", &["llama.cpp b3421", "LlamaCpp build 3421", "llama-cpp-b3421"]),
            ("llama.cpp b3421", &["llama.cpp 3421 (69c487f)", "llama.cpp (b3421)"]),
            ("llama.cpp 2739a71e", &["llama.cpp 2739a71e"]),
            ("llama-cpp-python 0.3.2", &["llama_cpp_python 0.3.2", "llama cpp python 0.3.2"]),
            ("tensorrt-llm 0.15.0", &["TensorRT-LLM 0.15.0", "TRT LLM v0.15.0"]),
            ("exllamav2 0.2.3", &["ExLlama v2 0.2.3", "exllamav2-0.2.3"]),
            ("ollama 0.5.4", &["ollama version is 0.5.4"]),
            ("vllm-ascend 0.9.1", &["vllm-ascend 0.9.1", "vLLM Ascend 0.9.1"]),
            ("my-engine 2.1", &["My Engine v2.1"]),
            ("my-engine", &["my-engine unknown"]),
            ("vllm", &["vLLM", "vllm unknown", "vllm latest"]),
            ("0.6.4", &["v0.6.4", "unknown 0.6.4"]),
            ("n/a", &["N/A"]),
        ] {
            for text in spellings {
                assert_eq!(Runtime::parse(text).label().as_deref(), Some(expected), "{text}");
            }
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn any_text_is_a_blank_or_has_a_value(text in "(vllm|llama.cpp|[ -@vbé—İ]|rc|post|[0-9.]){0,12}") {
            for field in crate::Field::ALL {
                assert_ne!(super::super::canonical(field, &text), Some(String::new()));
            }
        }
    }
}
