//! The names of the figures that iron itself takes of a command.

/// Those of every process.
pub const OF_PROCESS: [&str; 11] = [
    "wall_time",
    "cpu_time",
    "max_rss",
    "read_bytes",
    "written_bytes",
    "disk_read_bytes",
    "disk_written_bytes",
    "page_faults",
    "major_page_faults",
    "context_switches",
    "instructions",
];

/// Those that a run on a GPU gets too.
pub const OF_GPU: [&str; 3] = ["energy_joules_total", "power_avg_w", "power_peak_w"];

/// What a benchmark's server used while its client ran.
pub const SERVER_CPU_TIME: &str = "server_cpu_time";

pub const SERVER_MAX_RSS: &str = "server_max_rss";

pub const SERVER_TOTAL_CPU_TIME: &str = "server_total_cpu_time";

/// The figures that are known only once the server has ended.
pub const AFTER_SERVER: [&str; 2] = [SERVER_MAX_RSS, SERVER_TOTAL_CPU_TIME];

/// The figures that are known as soon as a run ends.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    OF_PROCESS.into_iter().chain(OF_GPU).chain([SERVER_CPU_TIME])
}
