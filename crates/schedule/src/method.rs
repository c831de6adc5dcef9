//! Which clock and mode a case can be timed in without hiding a loss.
//!
//! The quietest method is both sides together on one core, by a CPU clock. That clock is blind to
//! waiting, and one core is blind to parallel work, so each case has to show that it does neither.
//! Parallel work can still share the machine in slices, but a wait would go on while its side is stopped.

use iron_envelope::{Clock, Method, Mode};

use crate::case::Group;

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
    /// Its author chose the wall clock.
    WallClock,
    NoCpuClock,
    /// It has this key in `iron.toml`.
    Key(&'static str),
    System,
    Memory,
    Clash,
    FailedProbe,
    /// A long run showed another change than the short ones did.
    TooShort,
    /// Its short runs were too noisy to decide it soon.
    Scattered,
    /// A plain run gave a far better figure.
    Inflated,
}

impl Obstacle {
    /// What it did to a case whose sides ended up in this `mode`.
    pub fn explain(self, mode: Mode) -> String {
        let effect = match self {
            Self::TooShort | Self::Scattered => "its runs were made longer",
            Self::Inflated => "it was measured as a plain run is",
            _ if mode == Mode::Slices => "the sides shared the machine in slices",
            _ => "the sides took turns",
        };
        let cause = match self {
            Self::Waits => "it waits, and only the wall clock sees that",
            Self::Parallel => "it uses several cores",
            Self::Gpu => "it uses a GPU",
            Self::OwnClock => "it times itself by a clock of its own",
            Self::ReadsClock => "it reads the clock too often for a CPU clock to be cheap",
            Self::WallClock => "it asks for the wall clock",
            Self::NoCpuClock => "iron could not give this harness a clock",
            Self::Key(key) => &format!("`{key}` needs the machine to itself"),
            Self::System => "iron can run them together only on Linux, with /proc",
            Self::Memory => "the free memory may not hold both",
            Self::Clash => {
                "a run failed while both were running, as two that want one port or file do"
            }
            Self::FailedProbe => "a run failed while iron was checking how it uses the machine",
            Self::TooShort => "a long run showed another change than short ones did",
            Self::Scattered => "short ones scattered widely",
            Self::Inflated => "iron's quieter way made it over twice as slow",
        };
        format!("{effect}, because {cause}")
    }

    /// Whether the case's runs get another size, so that its earlier pairs stop counting.
    pub(crate) fn resizes(self) -> bool {
        matches!(self, Self::TooShort | Self::Scattered | Self::Inflated)
    }

    /// Whether the sides could still share the machine in slices.
    pub fn allows_slices(self) -> bool {
        matches!(self, Self::Parallel | Self::ReadsClock | Self::WallClock)
    }

    /// The quietest method that is left to a case of this group.
    pub fn method_left(self, tried: Method, group: &Group) -> Method {
        match self {
            Self::TooShort | Self::Scattered => tried,
            _ if self.allows_slices() && tried.mode != Mode::Turns && group.may_slice => {
                method(Clock::Wall, Mode::Slices)
            }
            Self::Memory | Self::Clash if group.has_cpu_clock => method(tried.clock, Mode::Turns),
            _ => method(Clock::Wall, Mode::Turns),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Limits;

    #[test]
    fn each_obstacle_leaves_the_quietest_method_that_cannot_hide_it() {
        let plain = Group::plain(Vec::new(), Limits::LIVE);
        let group = Group { has_cpu_clock: true, may_slice: true, ..plain };
        let (together, slices) =
            (method(Clock::Cpu, Mode::Together), method(Clock::Wall, Mode::Slices));
        let (cpu_turns, turns) = (method(Clock::Cpu, Mode::Turns), Method::default());
        for (tried, obstacle, left) in [
            (together, Obstacle::Clash, cpu_turns),
            (together, Obstacle::Memory, cpu_turns),
            (together, Obstacle::Waits, turns),
            (together, Obstacle::Parallel, slices),
            (cpu_turns, Obstacle::Parallel, turns),
            (slices, Obstacle::Memory, turns),
            (slices, Obstacle::Waits, turns),
            (slices, Obstacle::Gpu, turns),
        ] {
            assert_eq!(obstacle.method_left(tried, &group), left);
        }
    }
}
