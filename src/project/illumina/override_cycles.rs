//! Applies a sample sheet's `OverrideCycles` to the reads of a run.

use crate::model::CycleSegment;
use crate::model::text::quote_value;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("`OverrideCycles` is {}, which does not describe the reads {expected_mask}", quote_value(value))]
#[diagnostic(
    code(sample_sheet::invalid_override_cycles),
    help("Give each read of RunInfo.xml its number of cycles, with one run of Y or I, and Y in at least one read")
)]
pub struct OverrideCyclesError {
    value: String,
    expected_mask: String,
}

/// Returns the segments that `value` selects from `reads`. Cycles that are skipped or hold a UMI are removed from a
/// data read. An index read stays whole, because converters differ in the direction in which they mask index 2: the
/// position of the index is inferred from the base calls.
pub fn apply_override_cycles(value: &str, reads: &[CycleSegment]) -> Result<Vec<CycleSegment>, OverrideCyclesError> {
    if value.is_empty() {
        return Ok(reads.to_vec());
    }
    select_segments(&value.to_ascii_uppercase(), reads).ok_or_else(|| {
        let format_read =
            |read: &CycleSegment| format!("{}{}", if read.is_index { 'I' } else { 'Y' }, read.cycles.len());
        let expected_mask = reads.iter().map(format_read).collect::<Vec<_>>().join(";");
        OverrideCyclesError { value: value.to_owned(), expected_mask }
    })
}

fn select_segments(value: &str, reads: &[CycleSegment]) -> Option<Vec<CycleSegment>> {
    let masks: Vec<&str> = value.split(';').map(str::trim).filter(|mask| !mask.is_empty()).collect();
    let mut read_masks = vec![None; reads.len()];
    for (position, mask) in masks.iter().enumerate() {
        let (read_index, mask) = match mask.split_once(':') {
            Some((label, mask)) => (find_labeled_read(label, reads)?, mask),
            None => (position, *mask),
        };
        if read_masks.get_mut(read_index)?.replace(mask).is_some() {
            return None;
        }
    }
    let mut segments = Vec::new();
    for (read, mask) in reads.iter().zip(read_masks) {
        segments.extend(apply_mask(mask?, read)?);
    }
    segments.iter().any(|segment| !segment.is_index).then_some(segments)
}

/// Returns the index in `reads` of a `label` such as `R1` or `I2`.
fn find_labeled_read(label: &str, reads: &[CycleSegment]) -> Option<usize> {
    let (is_index, number) = match label.split_at_checked(1)? {
        ("R", number) => (false, number),
        ("I", number) => (true, number),
        _ => return None,
    };
    (0..reads.len())
        .filter(|&index| reads[index].is_index == is_index)
        .nth(number.parse::<usize>().ok()?.checked_sub(1)?)
}

/// Returns the segments of one read, which are none if `mask` skips it. Returns `None` if `mask` is invalid.
fn apply_mask(mut mask: &str, read: &CycleSegment) -> Option<Vec<CycleSegment>> {
    let (mut segments, mut start) = (Vec::<CycleSegment>::new(), read.cycles.start);
    while let Some((kind, rest)) = mask.split_at_checked(1) {
        let (digits, rest) = rest.split_at(rest.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(rest.len()));
        let end = start.checked_add(digits.parse().ok()?)?;
        match kind {
            "N" | "U" => {}
            "Y" | "I" if end == start => {}
            "Y" | "I" if segments.iter().all(|segment| segment.is_index != (kind == "I")) => {
                segments.push(CycleSegment { cycles: start..end, is_index: kind == "I" });
            }
            _ => return None,
        }
        (start, mask) = (end, rest);
    }
    if let [segment] = &mut segments[..]
        && segment.is_index
        && read.is_index
    {
        segment.clone_from(read);
    }
    (mask.is_empty() && start == read.cycles.end).then_some(segments)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_segments(value: &str) -> Option<String> {
        let reads = [(1..51, false), (51..61, true), (61..71, true)];
        let reads = reads.map(|(cycles, is_index)| CycleSegment { cycles, is_index });
        let format_segment =
            |segment: &CycleSegment| format!("{}{:?}", ["Y", "I"][usize::from(segment.is_index)], segment.cycles);
        Some(apply_override_cycles(value, &reads).ok()?.iter().map(format_segment).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn masks_select_data_cycles_and_whole_index_reads() {
        for (value, expected) in [
            ("", "Y1..51 I51..61 I61..71"),
            ("u5y44n1;I8N2;N2I8", "Y6..50 I51..61 I61..71"),
            ("Y50;I10;Y10", "Y1..51 I51..61 Y61..71"),
            ("I6Y44;N10;U10", "I1..7 Y7..51"),
            ("I2:N10;R1:Y50;I1:I10", "Y1..51 I51..61"),
        ] {
            assert_eq!(format_segments(value).as_deref(), Some(expected), "{value}");
        }
    }

    #[test]
    fn rejects_masks_that_do_not_describe_the_run() {
        for value in
            ["Y50;I10", "Y51;I10;I10", "Y20N5Y25;I10;I10", "N50;I10;I10", "Y;I10;I10", "Y50é;I10;I10", "R0:Y50"]
        {
            assert_eq!(format_segments(value), None, "{value}");
        }
    }
}
