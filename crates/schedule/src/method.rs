//! Which clock and mode a case can be timed in without hiding a loss.
//!
//! The quietest method is both sides together on one core, by a CPU clock. That clock is blind to
//! waiting, and one core is blind to parallel work, so each case has to show that it does neither.

use std::fmt;

use iron_envelope::{Clock, Method, Mode};

/// The method with this clock and mode.
pub fn method(clock: Clock, mode: Mode) -> Method {
    let mut method = Method::default();
    (method.clock, method.mode) = (clock, mode);
    method
}

/// Whether pairs of the two methods can be judged together.
pub(crate) fn are_alike(one: Method, other: Method) -> bool {
    (one.clock, one.mode) == (other.clock, other.mode)
}

/// Why a case cannot be timed by the quietest method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Waits,
    Parallel,
    Gpu,
    OwnClock,
    ReadsClock,
    NoCpuClock,
    /// It has this key in `iron.toml`.
    Key(&'static str),
    System,
    Memory,
    Clash,
    FailedProbe,
    /// A long run showed another change than the short ones did.
    TooShort,
    /// A plain run gave a far better figure.
    Inflated,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooShort => "its runs were made longer, because ",
            Self::Inflated => "it was measured as a plain run is, because ",
            _ => "the sides took turns, because ",
        })?;
        f.write_str(match self {
            Self::Waits => "it waits, and only the wall clock sees that",
            Self::Parallel => "it uses several cores",
            Self::Gpu => "it uses a GPU",
            Self::OwnClock => "it times itself by a clock of its own",
            Self::ReadsClock => "it reads the clock too often for a CPU clock to be cheap",
            Self::NoCpuClock => "iron could not give this harness a CPU clock",
            Self::Key(key) => return write!(f, "`{key}` needs the machine to itself"),
            Self::System => "iron can run them together only on Linux, with /proc",
            Self::Memory => "the free memory may not hold both",
            Self::Clash => {
                "a run failed while both were running, as two that want one port or file do"
            }
            Self::FailedProbe => "a run failed while iron was checking how it uses the machine",
            Self::TooShort => "a long run showed another change than short ones did",
            Self::Inflated => "iron's quieter way made it over twice as slow",
        })
    }
}

impl Obstacle {
    /// Whether the case's runs get another size, so that its earlier pairs stop counting.
    pub(crate) fn resizes(self) -> bool {
        matches!(self, Self::TooShort | Self::Inflated)
    }

    /// The quietest method that is left. `has_cpu_clock` is whether the sides may keep a CPU clock
    /// while they take turns.
    pub fn method_left(self, tried: Method, has_cpu_clock: bool) -> Method {
        if self == Self::TooShort {
            return tried;
        }
        let only_forbids_sharing = matches!(self, Self::Memory | Self::Clash);
        let clock = if only_forbids_sharing && has_cpu_clock { tried.clock } else { Clock::Wall };
        method(clock, Mode::Turns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clash_or_a_lack_of_memory_leaves_the_cpu_clock() {
        for (obstacle, clock) in [
            (Obstacle::Clash, Clock::Cpu),
            (Obstacle::Memory, Clock::Cpu),
            (Obstacle::Waits, Clock::Wall),
            (Obstacle::Parallel, Clock::Wall),
        ] {
            let left = obstacle.method_left(method(Clock::Cpu, Mode::Together), true);
            assert_eq!(left, method(clock, Mode::Turns));
        }
    }
}
