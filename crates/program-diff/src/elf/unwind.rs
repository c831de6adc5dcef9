//! What a function does when an exception or a panic passes through it.
//!
//! The rules for unwinding a frame follow from its instructions. The language-specific data area (LSDA) does not:
//! the type in a `catch` clause is found only there.

use gimli::{
    BaseAddresses, CieOrFde, EhFrame, EndianSlice, LittleEndian, Pointer, Reader, UnwindSection,
};

use super::image::Image;
use crate::difference::{Unknown, damaged};

pub(crate) struct Handlers<'a> {
    pub function: u64,
    /// The call sites with their landing pads, and the actions. They hold no addresses.
    pub tables: &'a [u8],
    /// The personality routine and the types that are caught.
    pub pointers: Vec<Pointer>,
}

/// In the order of the functions' addresses.
pub(crate) fn handlers<'a>(image: &Image<'a>) -> Result<Vec<Handlers<'a>>, Unknown> {
    let Some(section) = image.section_named(".eh_frame") else { return Ok(Vec::new()) };
    let frames = EhFrame::new(section.bytes, LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(section.start);
    let mut entries = frames.entries(&bases);
    let mut all = Vec::new();
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(partial) = entry else { continue };
        let frame = partial.parse(EhFrame::cie_from_offset)?;
        let Some(Pointer::Direct(area)) = frame.lsda() else { continue };
        if image.section_at(area).is_some() {
            let (tables, mut pointers) =
                read_area(image, area).ok_or_else(|| damaged("exception tables"))?;
            pointers.extend(frame.personality());
            all.push(Handlers { function: frame.initial_address(), tables, pointers });
        }
    }
    all.sort_by_key(|handlers| handlers.function);
    Ok(all)
}

fn read_area<'a>(image: &Image<'a>, area: u64) -> Option<(&'a [u8], Vec<Pointer>)> {
    let bytes = image.bytes(area, u64::MAX);
    let mut reader = EndianSlice::new(bytes, LittleEndian);
    let position = |reader: &EndianSlice<'_, _>| bytes.len() - reader.len();
    let omitted = gimli::DW_EH_PE_omit.0;
    // Landing pads are counted from the function's start unless this byte says otherwise.
    reader.read_u8().ok().filter(|&encoding| encoding == omitted)?;
    let type_encoding = gimli::DwEhPe(reader.read_u8().ok()?);
    let distance = if type_encoding.0 == omitted { 0 } else { reader.read_uleb128().ok()? };
    let types_end = (area + position(&reader) as u64).checked_add(distance)?;
    let start = position(&reader);
    let site_encoding = gimli::DwEhPe(reader.read_u8().ok()?);
    let length = reader.read_uleb128().ok()?;
    let mut sites = reader.split(length as usize).ok()?;
    let actions = position(&reader);
    let (mut end, mut type_count) = (actions, 0);
    while !sites.is_empty() {
        for _start_length_and_pad in 0..3 {
            match site_encoding {
                gimli::DW_EH_PE_uleb128 => sites.skip_leb128().ok()?,
                gimli::DW_EH_PE_udata4 => sites.skip(4).ok()?,
                _ => return None,
            }
        }
        let first = sites.read_uleb128().ok()?.checked_sub(1);
        let mut next = first.map(|offset| actions.saturating_add(offset as usize));
        // The count only ends a damaged chain that runs in a circle.
        for _ in 0..1024 {
            let Some(at) = next else { break };
            let mut action = EndianSlice::new(bytes.get(at..)?, LittleEndian);
            type_count = type_count.max(action.read_sleb128().ok()?);
            let (link, step) = (position(&action), action.read_sleb128().ok()?);
            end = end.max(position(&action));
            next = (step != 0).then(|| link.wrapping_add_signed(step as isize));
        }
    }
    let types =
        (1..=type_count as u64).map(|number| read_type(image, types_end, number, type_encoding));
    Some((&bytes[start..end], types.collect::<Option<_>>()?))
}

fn read_type(
    image: &Image<'_>,
    types_end: u64,
    number: u64,
    encoding: gimli::DwEhPe,
) -> Option<Pointer> {
    let is_narrow = [gimli::DW_EH_PE_sdata4, gimli::DW_EH_PE_udata4].contains(&encoding.format());
    let width = if is_narrow { 4 } else { 8 };
    let place = types_end.checked_sub(number.checked_mul(width)?)?;
    let value = image.number(place, width)?;
    let address = match encoding.application() {
        // This catches everything.
        _ if value == 0 => return Some(Pointer::Direct(0)),
        gimli::DW_EH_PE_pcrel if is_narrow => place.wrapping_add(value as i32 as u64),
        gimli::DW_EH_PE_pcrel => place.wrapping_add(value),
        _ => value,
    };
    Some(if encoding.is_indirect() { Pointer::Indirect(address) } else { Pointer::Direct(address) })
}
