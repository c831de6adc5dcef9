use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use serde::Serialize;

use crate::reproduction::Support;
use crate::{Annotation, Field, Row, Settings};

/// How far a row can be trusted to describe its runtime today.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    /// `low`.
    #[default]
    Low,
    /// `moderate`.
    Moderate,
    /// `high`.
    High,
    /// `very-high`.
    VeryHigh,
}

impl Tier {
    /// From the lowest to the highest.
    pub const ALL: [Self; 4] = [Self::Low, Self::Moderate, Self::High, Self::VeryHigh];

    fn as_str(self) -> &'static str {
        ["low", "moderate", "high", "very-high"][self as usize]
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Tier {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase().replace([' ', '_'], "-");
        let tier = Self::ALL.into_iter().find(|tier| tier.as_str() == text);
        tier.ok_or_else(|| "the tiers are low, moderate, high and very-high".into())
    }
}

/// A row's tier, and every reason for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Confidence {
    /// The tier of the score, after the all-blank cap and any kernel changes.
    pub tier: Tier,
    /// The sum of the reasons' points.
    pub score: i64,
    /// In the order in which they apply.
    pub reasons: Vec<Reason>,
}

/// One thing that bears on a row's tier.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// A word for scripts: `start`, `blank`, `inherited`, `reproduction`, `age`, `score`,
    /// `all_blank` or `kernel_change`. Later releases add kinds.
    pub kind: &'static str,
    /// What it adds to the score. A reason that sets or moves the tier itself has none.
    pub points: Option<i64>,
    /// A sentence for people.
    pub message: String,
}

/// What rating needs beside the rows.
pub(crate) struct Rater<'a> {
    pub(crate) settings: &'a Settings,
    /// In order of runtime and version.
    pub(crate) annotations: &'a [Annotation],
    pub(crate) today: Date,
}

impl Rater<'_> {
    /// Rates `row`, whose support refers to `rows`.
    pub(crate) fn rate(&self, row: &Row, support: &Support, rows: &[Row]) -> Confidence {
        let start = self.settings.weights.start.into();
        let mut reasons = vec![scored("start", start, "Every row starts here".into())];
        reasons.extend(Field::VERSIONS.iter().filter_map(|&f| self.blank(row, support, f)));
        reasons.extend(self.reproductions(row, support, rows));
        reasons.push(self.age(row));

        let score: i64 = reasons.iter().filter_map(|reason| reason.points).sum();
        let tiers = &self.settings.tiers;
        let floors = [tiers.moderate, tiers.high, tiers.very_high];
        let mut level = floors.iter().filter(|&&floor| score >= floor.into()).count();
        let mut note = |kind, message| reasons.push(Reason { kind, points: None, message });
        let next = floors.get(level).map(|f| format!("; {} starts at {f}", Tier::ALL[level + 1]));
        let tier = Tier::ALL[level];
        note("score", format!("A score of {score} is {tier}{}", next.unwrap_or_default()));

        if Field::VERSIONS.iter().all(|&field| row.stated(field).is_none()) {
            level = 0;
            note("all_blank", "All five version fields were left blank, so it stays low".into());
        }
        let changes: Vec<_> =
            self.annotations.iter().filter(|a| a.outdates(&row.runtime)).collect();
        for same_release in changes.chunk_by(|a, b| a.version == b.version) {
            level = level.saturating_sub(1);
            let Annotation { runtime, version, .. } = same_release[0];
            let notes: String = same_release
                .iter()
                .flat_map(|a| &a.note)
                .map(|text| format!(" ({text})"))
                .collect();
            let message = format!("{runtime} {version} changed its kernels{notes}: one tier lower");
            note("kernel_change", message);
        }
        Confidence { tier: Tier::ALL[level], score, reasons }
    }

    fn blank(&self, row: &Row, support: &Support, field: Field) -> Option<Reason> {
        if row.stated(field).is_some() {
            return None;
        }
        let name =
            if field == Field::Runtime { "runtime version".into() } else { field.to_string() };
        if support.inherited.contains_key(&field) {
            return Some(scored(
                "inherited",
                0,
                format!("The {name} was observed during reproduction"),
            ));
        }
        let disputed = support.disputed.contains(&field);
        let why = if disputed { ", and its reproductions disagree on it" } else { "" };
        let points = -i64::from(self.settings.weights.blank);
        Some(scored("blank", points, format!("The {name} is blank{why}")))
    }

    fn reproductions(&self, row: &Row, support: &Support, rows: &[Row]) -> Vec<Reason> {
        let reproduced = |&at: &usize| {
            let (operator, id) = (rows[at].operator.as_deref().unwrap_or_default(), &rows[at].id);
            let points = self.settings.weights.reproduction.into();
            scored("reproduction", points, format!("Reproduced by {operator} in {id}"))
        };
        let why_none = match row {
            _ if !support.reproductions.is_empty() => {
                return support.reproductions.iter().map(reproduced).collect();
            }
            Row { operator: None, .. } => "It names no operator, so no other can reproduce it",
            _ if row.configuration.device.is_none() => "It names no device to reproduce it on",
            _ if row.speeds.is_empty() => "It has no speed to reproduce",
            _ => "No other operator has reproduced it",
        };
        vec![scored("reproduction", 0, why_none.into())]
    }

    fn age(&self, row: &Row) -> Reason {
        let weights = &self.settings.weights;
        let Some(date) = row.date else {
            return scored("age", -i64::from(weights.undated), "It has no date".into());
        };
        let days = self.today.duration_since(date).as_hours() / 24;
        if days < 0 {
            return scored("age", 0, format!("Its date, {date}, is after today"));
        }
        let runtime = row.runtime.name.as_deref();
        let pace = i64::from(self.settings.pace(runtime));
        let message = format!(
            "It is {days} {} old, and a result of {} loses {} points every {pace} days",
            if days == 1 { "day" } else { "days" },
            runtime.unwrap_or("an unnamed runtime"),
            weights.age,
        );
        scored("age", -(days / pace) * i64::from(weights.age), message)
    }
}

fn scored(kind: &'static str, points: i64, message: String) -> Reason {
    Reason { kind, points: Some(points), message }
}
