//! The things that a row can say about its measurement.
//!
//! A flag fills only what the file lacks, and one that contradicts the file gets a warning. A flag
//! can complete what the file says, though: it can add a hash or a publisher to the bare file name
//! that llama-bench states, or a name to a toolkit's bare number. A `--date` in the future is
//! refused.
//!
//! A field that nobody filled is a blank, which is shown as `—` and is `null` in JSON. `unknown` is
//! a blank too, and so is a runtime without a version or with the version `latest`. Write `n/a` for
//! a field that does not apply, such as the driver on a CPU, since that counts as a value. Where a
//! file holds several models or runtime versions, a row gets the one that its name states, as
//! llama-bench's names do. Otherwise the field stays blank, with a warning.
//!
//! iron evens out spellings and keeps the original. `vLLM v0.6.4` becomes `vllm 0.6.4`, `NVIDIA
//! GeForce RTX4090` becomes `rtx 4090`, and `F16` becomes `fp16`. It adds nothing, so `12.4` is not
//! `cuda 12.4`.

use std::fmt;

use serde::Serialize;

/// Something that a row says about its measurement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Field {
    /// The runtime and its version.
    Runtime,
    /// The GPU driver.
    Driver,
    /// The CUDA, ROCm or Metal toolkit.
    Toolkit,
    /// The operating system's label.
    Os,
    /// The model file: a SHA-256, or publisher and file name.
    ModelBuild,
    /// The model.
    Model,
    /// The number format of the model's weights.
    Quantization,
    /// The hardware.
    Device,
    /// Who made the measurement.
    Operator,
}

impl Field {
    /// The five version fields.
    pub const VERSIONS: [Self; 5] =
        [Self::Runtime, Self::Driver, Self::Toolkit, Self::Os, Self::ModelBuild];

    /// The version fields beside the runtime.
    pub(crate) const STACK: [Self; 4] = [Self::Driver, Self::Toolkit, Self::Os, Self::ModelBuild];

    pub(crate) const ALL: [Self; 9] = [
        Self::Runtime,
        Self::Driver,
        Self::Toolkit,
        Self::Os,
        Self::ModelBuild,
        Self::Model,
        Self::Quantization,
        Self::Device,
        Self::Operator,
    ];
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Runtime => "runtime",
            Self::Driver => "driver",
            Self::Toolkit => "toolkit",
            Self::Os => "OS",
            Self::ModelBuild => "model build",
            Self::Model => "model",
            Self::Quantization => "quantization",
            Self::Device => "device",
            Self::Operator => "operator",
        })
    }
}
