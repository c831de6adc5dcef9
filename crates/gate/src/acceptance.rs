//! Accepted changes: a branch's `Iron-Accept: GLOB` trailers, and what each acceptance did.

use iron_baseline::{Repository, Trailer, Trailers};
use iron_config::Loosening;
use iron_envelope::CaveatKind;
use iron_verdict::{Comparison, Options, Patterns, Verdict};

use crate::error::{Error, short};
use crate::settings::Settings;

const KEY: &str = "Iron-Accept";

/// The trailers of the commits since the merge-base.
#[derive(Debug, Clone, Default)]
pub(crate) struct Acceptances(Trailers);

impl Acceptances {
    pub(crate) fn between(repository: &Repository, base: &str, end: &str) -> Result<Self, Error> {
        Ok(Self(repository.trailers(KEY, base, end)?))
    }

    /// The options as they would be with an `--accept` for each trailer.
    pub(crate) fn added_to(&self, options: &Options) -> Options {
        let mut options = options.clone();
        for trailer in self.0.found.iter().filter(|trailer| !glob(trailer).is_empty()) {
            options.accept.add_noted(glob(trailer), row_note(trailer));
        }
        options
    }

    /// Names each trailer and each `--accept` that did nothing. Such a glob is most often only a
    /// part of a name. One that did its job is named by the rows that it accepted.
    pub(crate) fn report(
        &self,
        comparison: &mut Comparison,
        settings: &Settings,
        loosened: &[Loosening],
    ) {
        let is_idle = |glob: &str, note: &str| {
            let mut caveats = comparison.metrics.iter().flat_map(|row| &row.caveats);
            is_whole_suite(settings)
                && !caveats.any(|caveat| caveat.message == note)
                && !loosened.iter().any(|rule| rule.is_accepted_by(&Patterns::from_iter([glob])))
        };
        let notes = Vec::from_iter(self.0.found.iter().map(row_note));
        let trailers = self.0.found.iter().filter(|own| is_idle(glob(own), &row_note(own)));
        let flags = settings.options.accept.noted();
        let flags =
            flags.filter(|(glob, note)| !notes.iter().any(|n| n == note) && is_idle(glob, note));
        let idle = trailers.map(quote).chain(flags.map(|(glob, _)| format!("`--accept {glob}`")));
        for name in Vec::from_iter(idle) {
            let message = format!(
                "{name} matches no row and no changed check, so it accepts nothing; it takes one \
                 glob, which must match a whole name, and a `*` stands for any text"
            );
            comparison.warn(CaveatKind::NotGating, message);
        }
        for line in &self.0.misplaced {
            let message = format!(
                "{} is ignored, since git takes it for no trailer; put it in a last paragraph of \
                 the message that has only trailers",
                quote(line)
            );
            comparison.warn(CaveatKind::NotGating, message);
        }
        if self.0.is_partial && comparison.gates_on(Verdict::Regression) {
            let message = format!(
                "this shallow clone lacks some of the branch's history, so an {KEY} trailer may \
                 have been missed; `git fetch --unshallow` gets it"
            );
            comparison.warn(CaveatKind::Incomplete, message);
        }
    }
}

/// In a part of a suite, a glob that matches nothing may be meant for another part.
fn is_whole_suite(settings: &Settings) -> bool {
    settings.plan.shard.is_none_or(|shard| shard.count == 1)
        && settings.plan.filter.is_empty()
        && settings.options.filter.is_empty()
        && !settings.plan.is_stopped()
}

/// Quotes are not needed in a trailer, but people bring them along from the shell.
fn glob(trailer: &Trailer) -> &str {
    let unquote = |mark: char| trailer.value.strip_prefix(mark)?.strip_suffix(mark);
    ['\'', '"', '`'].into_iter().find_map(unquote).unwrap_or(&trailer.value)
}

/// What a row says when this trailer accepts it.
fn row_note(trailer: &Trailer) -> String {
    let (commit, glob) = (short(&trailer.commit), glob(trailer));
    format!("accepted by commit {commit} ({KEY}: {glob})")
}

fn quote(Trailer { commit, value, .. }: &Trailer) -> String {
    format!("`{KEY}: {value}` in commit {commit}")
}
