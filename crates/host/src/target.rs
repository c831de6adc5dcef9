/// The chip that does the work being measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Target {
    /// The processor.
    #[default]
    Cpu,
    /// The GPU that CUDA would use first, or the chip of an Apple silicon Mac.
    Gpu,
}
