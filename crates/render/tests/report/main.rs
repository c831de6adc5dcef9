//! The reports, through the public interface.

mod agreement;
mod baseline_index;
mod escaping;
mod explanation;
mod first_lines;
mod fixtures;
mod html;
mod live;
mod markdown;
mod size;
