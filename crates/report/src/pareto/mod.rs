//! Renders many runs side by side.
