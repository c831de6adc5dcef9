use std::path::{Path, PathBuf};

/// A chip's name in lower case, with one dash for each run of other characters than letters and
/// digits, and none at the ends.
///
/// ```
/// assert_eq!(iron_baseline::chip_slug("Apple M5 Max"), "apple-m5-max");
/// assert_eq!(iron_baseline::chip_slug(" Intel(R) Xeon(R) @ 2.20GHz!"), "intel-r-xeon-r-2-20ghz");
/// assert_eq!(iron_baseline::chip_slug("../Äpfel"), "äpfel");
/// ```
pub fn chip_slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// Where a chip's baseline is kept, from the folder of `iron.toml`.
pub fn baseline_path(chip: &str) -> PathBuf {
    Path::new("baselines").join(format!("{}.json", chip_slug(chip)))
}

/// Where to look for a chip's baseline: under its own name, and then under that name less its
/// generation, which several generations share.
///
/// ```
/// let paths = iron_baseline::baseline_paths("AMD EPYC family 25 model 17");
/// assert!(paths[0].ends_with("amd-epyc-family-25-model-17.json") && paths[1].ends_with("amd-epyc.json"));
/// ```
pub fn baseline_paths(chip: &str) -> Vec<PathBuf> {
    let slug = chip_slug(chip);
    let shared = slug.rsplit_once("-family-").filter(|(_, rest)| rest.contains("-model-"));
    [chip].into_iter().chain(shared.map(|(name, _)| name)).map(baseline_path).collect()
}
