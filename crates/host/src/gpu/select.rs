//! Which card a CUDA program will call device 0.

use std::collections::BTreeSet;

use crate::error::Error;

/// The variables with which a program's environment chooses its GPU.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GpuSelection {
    pub(super) visible: Option<String>,
    pub(super) order: Option<String>,
}

impl GpuSelection {
    /// That of a program which gets iron's own environment, with the values of `set` on top.
    pub fn with(set: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name| set(name).or_else(|| std::env::var(name).ok());
        Self { visible: value("CUDA_VISIBLE_DEVICES"), order: value("CUDA_DEVICE_ORDER") }
    }

    pub(crate) fn inherited() -> Self {
        Self::with(|_| None)
    }
}

/// A card as the driver lists it, in the order of the bus.
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) uuid: String,
}

/// The UUID of the first card that `visible`, the value of `CUDA_VISIBLE_DEVICES`, names.
/// `order` is the value of `CUDA_DEVICE_ORDER`.
pub(super) fn first<'a>(
    cards: &'a [Listed],
    visible: Option<&'a str>,
    order: Option<&str>,
) -> Result<&'a str, Error> {
    if cards.is_empty() {
        return Err(Error::NoGpu("the driver lists no card".into()));
    }
    let none = || Error::NoneSelected(visible.unwrap_or_default().into());
    let entry = visible.map_or("0", |list| list.split(',').next().unwrap_or(list).trim());
    let entry = match entry.strip_prefix("MIG-") {
        // The older name of an instance is MIG-GPU-UUID/1/2, in which the UUID is its card's.
        Some(older) if older.starts_with("GPU-") => older.split('/').next().unwrap_or(older),
        Some(_) => return Ok(entry),
        None => entry,
    };
    if entry.starts_with("GPU-") {
        // A UUID may be cut short while it stays unique.
        let mut matching = cards.iter().filter(|card| card.uuid.starts_with(entry));
        return match (matching.next(), matching.next()) {
            (Some(card), None) => Ok(&card.uuid),
            _ => Err(none()),
        };
    }
    let card = entry.parse().ok().and_then(|index: usize| cards.get(index)).ok_or_else(none)?;
    // CUDA puts what it guesses to be the fastest card first. Among equals it follows the bus.
    let kinds: BTreeSet<_> = cards.iter().map(|card| card.name.as_str()).collect();
    if kinds.len() > 1 && order != Some("PCI_BUS_ID") {
        return Err(Error::AmbiguousGpu(Vec::from_iter(kinds).join(", ")));
    }
    Ok(&card.uuid)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cards(names: [&str; 2]) -> [Listed; 2] {
        [(names[0], "GPU-aa11"), (names[1], "GPU-ab22")]
            .map(|(name, uuid)| Listed { name: name.into(), uuid: uuid.into() })
    }

    #[test]
    fn the_first_entry_selects() {
        let cards = cards(["H100", "H100"]);
        assert_eq!(first(&cards, None, None), Ok("GPU-aa11"));
        assert_eq!(first(&cards, Some("1, 0"), None), Ok("GPU-ab22"));
        assert_eq!(first(&cards, Some("GPU-ab,GPU-aa"), None), Ok("GPU-ab22"));
        assert_eq!(first(&cards, Some("MIG-cc33"), None), Ok("MIG-cc33"));
        assert_eq!(first(&cards, Some("MIG-GPU-ab22/1/0"), None), Ok("GPU-ab22"));
        assert_eq!(first(&cards, Some("1,-1,0"), None), Ok("GPU-ab22"));
    }

    #[test]
    fn hiding_every_card_is_an_error() {
        for visible in ["", "-1", "2,0", "GPU-a", "GPU-ff", "NoDevFiles", ",0", "MIG-GPU-ff/1/0"] {
            let error = first(&cards(["H100", "H100"]), Some(visible), None).unwrap_err();
            assert_eq!(error, Error::NoneSelected(visible.into()));
        }
        assert!(matches!(first(&[], None, None), Err(Error::NoGpu(_))));
    }

    #[test]
    fn unlike_cards_need_a_uuid_or_the_order_of_the_bus() {
        let cards = cards(["T400", "H100"]);
        assert_eq!(first(&cards, Some("0"), None), Err(Error::AmbiguousGpu("H100, T400".into())));
        assert_eq!(first(&cards, Some("1"), Some("PCI_BUS_ID")), Ok("GPU-ab22"));
        assert_eq!(first(&cards, Some("GPU-ab22"), None), Ok("GPU-ab22"));
    }
}
