//! Pairs the results that their keys leave alone: those whose keys spell one thing in two ways,
//! and those that differ only in params which are to be compared.

use iron_envelope::{Caveat, CaveatKind};
use iron_matching::{Labels, Params, find_param, no_such_param};

use super::keys::Match;
use super::lone::{Crossing, Lone};
use super::words::{BothResults, differences, label_across};
use crate::options::Options;

/// Joins the matches that belong together, and gives the warnings that say how their params differ.
pub(super) fn pair_across_params(
    matches: &mut Vec<Match>,
    sides: BothResults<'_>,
    options: &Options,
) -> Vec<Caveat> {
    let (asked, mut warnings) = resolve(&options.ignore_params, sides);
    let mut lone = Lone::of(matches, sides);
    if lone.is_on_both_sides() {
        if lone.results().any(|result| !result.notes().defaults.is_empty()) {
            let equal = lone.equal_but_for_defaults();
            lone.join(&equal, matches, |_, candidate_label| candidate_label.to_owned());
        }
        let mut ignored = asked;
        if options.across_settings || is_saved_across_settings(sides) {
            ignored.extend(lone.opposed_params().into_iter().filter(|name| lone.is_setting(name)));
        }
        if !ignored.is_empty() {
            let mut labels = Labels::default();
            matches.iter().for_each(|found| drop(labels.unique(found.label.clone())));
            let Crossing { pairs, ambiguous } = lone.cross(&ignored);
            for (side, position, caveat) in ambiguous {
                matches[lone.matches[side][&position]].unpaired = Some(caveat);
            }
            lone.join(&pairs, matches, |results, _| labels.unique(label_across(results, &ignored)));
        }
        matches.retain(|found| found.positions != [None, None]);
        if matches.iter().all(|found| found.positions.contains(&None)) {
            warnings.extend(lone.advice(&ignored));
        }
    }
    warnings.extend(differences(matches, sides));
    warnings
}

/// The params that the user named, as the results spell them, and a warning for each that none has.
fn resolve<'a>(typed: &[String], sides: BothResults<'a>) -> (Vec<&'a str>, Vec<Caveat>) {
    let (mut found, mut warnings) = (Vec::new(), Vec::new());
    if !typed.is_empty() {
        let known = sides.into_iter().flatten().flat_map(Params::known_params).collect();
        for name in typed {
            match find_param(&known, name) {
                Some(name) => found.push(name),
                None => {
                    warnings.push(Caveat::new(CaveatKind::Context, no_such_param(&known, name)))
                }
            }
        }
    }
    (found, warnings)
}

/// Whether these are the two sides of one `iron ab`.
fn is_saved_across_settings(sides: BothResults<'_>) -> bool {
    let [old, new] = sides.map(|side| side.iter().find_map(|result| result.pairing.as_deref()));
    old.zip(new).is_some_and(|(old, new)| old.id == new.id && new.across_settings)
}
