/// Why the GPU cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// NVML is missing, or sees no card.
    #[error(
        "no NVIDIA GPU was found ({0}); check that `nvidia-smi` works here (a container needs \
         `--gpus all`), or set device = \"cpu\""
    )]
    NoGpu(String),
    /// `CUDA_VISIBLE_DEVICES` hides every card.
    #[error(
        "CUDA_VISIBLE_DEVICES={0:?} selects no GPU; unset it, or set it to an index or UUID from \
         `nvidia-smi -L`"
    )]
    NoneSelected(String),
    /// An index does not say which card is meant.
    #[error(
        "this machine has GPUs of different kinds ({0}), which CUDA and the driver may number \
         differently; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or CUDA_VISIBLE_DEVICES to a UUID from \
         `nvidia-smi -L`"
    )]
    AmbiguousGpu(String),
}
