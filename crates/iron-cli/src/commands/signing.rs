use std::path::{Path, PathBuf};

use iron_envelope::signature::{self as own, Error as Refusal, KeyError, PrivateKey};
use iron_envelope::write_atomically;
use iron_render::printable;

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, input, signature, ui};

/// Make a key pair for signing results
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron keygen -o ~/.config/iron/ci")]
pub(crate) struct Keygen {
    /// Write the private key to NAME and the public key to NAME.pub
    #[arg(short, long, value_name = "NAME")]
    output: PathBuf,
}

impl Keygen {
    pub(crate) fn run(self) -> Result<Exit> {
        let key = PrivateKey::generate()?;
        let public = key.save(&self.output).map_err(|error| match error {
            KeyError::Exists(_) => Error::from(error).hint("choose another name with -o"),
            _ => error.into(),
        })?;
        let (private, public) = (self.output.display(), public.display());
        ui::note(format!("saved the private key {private} and the public key {public}"));
        ui::hint(format!(
            "keep {private} secret and out of git; give {public} to whoever verifies"
        ));
        ui::report(&format!("{}\n", key.public_key().fingerprint()))?;
        Ok(Exit::Success)
    }
}

/// Sign one of iron's result files, in place
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron sign baselines/apple-m5-max.json --key ci
  iron sign - --key ci < result.json > signed.json")]
pub(crate) struct Sign {
    /// The file, or - to sign from stdin to stdout
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The private key
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    key: PathBuf,
}

impl Sign {
    pub(crate) fn run(self) -> Result<Exit> {
        let key = signature::private_key(&self.key)?;
        let (bytes, origin) = (input::bytes(&self.file)?, input::name(&self.file));
        // Signing parses the whole file, so one past the limits is refused first.
        iron_readers::json_text(&bytes, &origin)?;
        let signed = signed(&bytes, &key).map_err(|error| error.about(&origin))?;
        let signer = key.public_key();
        match iron_readers::signature::verify(&bytes, std::slice::from_ref(&signer)) {
            Ok(_) | Err(Refusal::Unsigned) => {}
            Err(Refusal::Untrusted(old)) => {
                ui::warn(format!("this replaces the signature of {}", old.fingerprint()));
            }
            Err(fault) => {
                ui::warn(format!("this replaces a signature that did not hold ({fault})"))
            }
        }
        if self.file == Path::new(input::STDIN) {
            ui::report(&signed)?;
        } else {
            write_atomically(&self.file, signed.as_bytes())?;
        }
        ui::note(format!("signed {origin} with the key {}", signer.fingerprint()));
        Ok(Exit::Success)
    }
}

fn signed(bytes: &[u8], key: &PrivateKey) -> Result<String> {
    let convert = "`iron snap --from FILE --key NAME -o OUT` converts any result and signs it";
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if is_damaged {
        return Err(Error::new("it is not UTF-8 text").hint(convert));
    }
    own::sign(&text, key).map_err(|error| match error {
        Refusal::NotAnEnvelope(cause @ iron_envelope::Error::Invalid { .. }) => {
            Error::new(format!("it is not one of iron's result files ({cause})")).hint(convert)
        }
        _ => error.into(),
    })
}

/// Check the signatures of iron's or InferenceBench's result files
///
/// Anyone can sign with a key of their own, so name the signers that you trust with --key, or with
/// trusted_keys in iron.toml. It exits 2 if a signature is missing, bad or somebody else's.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron verify result.json --key ci.pub
  iron verify baselines/*.json --any-signer")]
pub(crate) struct Verify {
    /// The files, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Accept only this public key; may be repeated [default: trusted_keys of iron.toml]
    #[arg(long, value_name = "NAME.pub")]
    key: Vec<PathBuf>,
    /// Accept an intact file whose key nobody vouched for
    #[arg(long)]
    any_signer: bool,
}

impl Verify {
    pub(crate) fn run(self) -> Result<Exit> {
        input::check_one_stdin(&self.files)?;
        let config = if self.key.is_empty() {
            environment::config_held_to_base(Default::default())?
        } else {
            None
        };
        let trust = signature::Trust::new(&self.key, self.any_signer, config.as_ref())?;
        let mut exit = Exit::Success;
        for path in &self.files {
            let origin = input::name(path);
            match input::bytes(path).and_then(|bytes| trust.verify(&bytes, &origin)) {
                Ok(verified) => {
                    ui::report(&format!(
                        "{}\n",
                        printable(&signature::outcome(&origin, &verified))
                    ))?;
                }
                Err(error) => {
                    error.print();
                    exit = Exit::Error;
                }
            }
        }
        Ok(exit)
    }
}
