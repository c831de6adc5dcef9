//! Renders a catalog.
