//! Parses `RunInfo.xml`.

use std::str::FromStr;

use roxmltree::{Document, Node};

use crate::model::limits::{MAX_RUN_CYCLES, MAX_RUN_INFO_BYTES, MAX_RUN_READS, MAX_RUN_TILES};
use crate::model::text::quote_value;
use crate::model::{CycleSegment, Diagnostic, RunInfo, TileId};
use crate::project::table::{FileContent, decode_file_text};

const RESTORE_HELP: &str = "Restore the file that the instrument wrote";
/// The XML parser recurses once per level. The instruments' files have 6.
const MAX_ELEMENT_DEPTH: usize = 64;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum RunInfoError {
    #[error("it is not well-formed XML: {0}")]
    #[diagnostic(code(run_info::invalid_xml), help("{RESTORE_HELP}"))]
    InvalidXml(roxmltree::Error),
    #[error("there is no `Read` element with a positive `NumCycles` and `IsIndexedRead=\"N\"`")]
    #[diagnostic(code(run_info::missing_reads), help("{RESTORE_HELP}"))]
    MissingReads,
    #[error("`{name}` is {} (expected {expected})", quote_value(value))]
    #[diagnostic(code(run_info::invalid_value), help("{RESTORE_HELP}"))]
    InvalidValue { name: &'static str, value: String, expected: &'static str },
    #[error("it has {count} {unit}, above the limit of {max_count}")]
    #[diagnostic(code(run_info::too_large), help("{RESTORE_HELP}"))]
    TooLarge { unit: &'static str, count: usize, max_count: usize },
}

fn check_limit(unit: &'static str, count: usize, max_count: usize) -> Result<(), RunInfoError> {
    if count > max_count { Err(RunInfoError::TooLarge { unit, count, max_count }) } else { Ok(()) }
}

fn build_value_error(node: Node, name: &'static str, value: Option<&str>, expected: &'static str) -> Diagnostic {
    let error = RunInfoError::InvalidValue { name, value: value.unwrap_or_default().to_owned(), expected };
    Diagnostic::from(error).at_line(node.document().text_pos_at(node.range().start).row.into())
}

fn require_integer<T: FromStr>(node: Node, name: &'static str) -> Result<T, Diagnostic> {
    let value = node.attribute(name);
    let integer = value.and_then(|value| value.trim().parse().ok());
    integer.ok_or_else(|| build_value_error(node, name, value, "a small non-negative integer"))
}

fn find_integer<T: FromStr>(node: Option<Node>, name: &'static str) -> Result<Option<T>, Diagnostic> {
    node.filter(|node| node.has_attribute(name)).map(|node| require_integer(node, name)).transpose()
}

/// Returns the maximum number of unclosed start tags in `text`.
fn measure_element_depth(text: &str) -> usize {
    let (mut depth, mut max_depth) = (0_usize, 0);
    for markup in text.split('<').skip(1) {
        if markup.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !markup.starts_with(['?', '!']) && !markup.split('>').next().is_some_and(|tag| tag.ends_with('/')) {
            depth += 1;
            max_depth = max_depth.max(depth);
        }
    }
    max_depth
}

/// Parses the run's identity, reads and tiles.
pub fn read_run_info(content: FileContent) -> Result<RunInfo, Diagnostic> {
    parse_run_info(&decode_file_text(content)?).map_err(|error| error.in_file(content.name))
}

fn parse_run_info(text: &str) -> Result<RunInfo, Diagnostic> {
    check_limit("bytes", text.len(), MAX_RUN_INFO_BYTES)?;
    check_limit("levels of elements", measure_element_depth(text), MAX_ELEMENT_DEPTH)?;
    let document = Document::parse(text).map_err(RunInfoError::InvalidXml)?;
    let find_elements = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    let (run, layout) = (find_elements("Run").next(), find_elements("FlowcellLayout").next());

    let mut listed_tiles = Vec::new();
    for node in find_elements("Tile") {
        let tile = node.text().and_then(|name| TileId::from_name(name.trim()));
        listed_tiles.push(tile.ok_or_else(|| build_value_error(node, "Tile", node.text(), "LANE_NUMBER"))?);
    }
    listed_tiles.sort_unstable();
    listed_tiles.dedup();
    check_limit("tiles", listed_tiles.len(), MAX_RUN_TILES)?;
    let mut tiles_per_lane = find_integer::<u16>(layout, "TileCount")?.map(usize::from);
    for name in ["SurfaceCount", "SwathCount", "SectionPerLane"] {
        let factor = find_integer::<u8>(layout, name)?.map_or(1, usize::from);
        tiles_per_lane = tiles_per_lane.map(|count| count * factor);
    }
    let flow_cell = find_elements("Flowcell").find_map(|node| node.text()).map(str::trim);
    Ok(RunInfo {
        run_id: run.and_then(|run| run.attribute("Id")).unwrap_or_default().to_owned(),
        run_number: run.and_then(|run| run.attribute("Number")?.parse().ok()),
        flow_cell: flow_cell.filter(|name| !name.is_empty()).map(str::to_owned),
        reads: parse_reads(find_elements("Read"))?,
        lane_count: find_integer(layout, "LaneCount")?,
        tiles_per_lane,
        listed_tiles,
    })
}

/// Returns the reads that have cycles, in the order of their `Number`.
fn parse_reads<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> Result<Vec<CycleSegment>, Diagnostic> {
    let mut read_by_number = std::collections::BTreeMap::new();
    for node in nodes {
        let is_index = match node.attribute("IsIndexedRead") {
            Some("Y") => true,
            Some("N") => false,
            value => return Err(build_value_error(node, "IsIndexedRead", value, "Y or N")),
        };
        let (number, cycle_count): (u8, u32) = (require_integer(node, "Number")?, require_integer(node, "NumCycles")?);
        if read_by_number.insert(number, (cycle_count as usize, is_index)).is_some() {
            return Err(build_value_error(node, "Number", node.attribute("Number"), "a distinct number per read"));
        }
    }
    check_limit("reads", read_by_number.len(), MAX_RUN_READS)?;
    check_limit("cycles", read_by_number.values().map(|(cycle_count, _)| cycle_count).sum(), MAX_RUN_CYCLES)?;
    let mut reads: Vec<CycleSegment> = Vec::new();
    for (cycle_count, is_index) in read_by_number.into_values().filter(|&(cycle_count, _)| cycle_count > 0) {
        let start = reads.last().map_or(1, |read| read.cycles.end);
        reads.push(CycleSegment { cycles: start..start + cycle_count as u16, is_index });
    }
    if reads.iter().all(|read| read.is_index) { Err(RunInfoError::MissingReads.into()) } else { Ok(reads) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN_INFO: &str = r#"<?xml version="1.0"?>
<RunInfo><Run Id="r" Number="7"><Flowcell>FC</Flowcell><Reads>
<Read Number="2" NumCycles="75" IsIndexedRead="N"/>
<Read Number="1" NumCycles="8" IsIndexedRead="Y"/></Reads>
<FlowcellLayout LaneCount="4" SurfaceCount="2" SwathCount="3" TileCount="12" SectionPerLane="3">
<TileSet><Tiles><Tile>2_11101</Tile><Tile>1_11102</Tile></Tiles></TileSet></FlowcellLayout></Run></RunInfo>"#;

    #[test]
    fn orders_reads_by_number_and_multiplies_the_dimensions() {
        let info = parse_run_info(RUN_INFO).unwrap();
        let reads: Vec<_> = info.reads.iter().map(|read| (read.cycles.clone(), read.is_index)).collect();
        assert_eq!(reads, [(1..9, true), (9..84, false)]);
        assert_eq!((info.get_cycle_count(), info.lane_count, info.tiles_per_lane), (83, Some(4), Some(216)));
        assert_eq!((info.flow_cell.as_deref(), info.run_number), (Some("FC"), Some(7)));
        assert_eq!(info.listed_tiles, ["1_11102", "2_11101"].map(|name| TileId::from_name(name).unwrap()));
    }

    #[test]
    fn rejects_invalid_files() {
        for (original, replacement, expected_code, expected_line) in [
            ("</RunInfo>", "", "run_info::invalid_xml", None),
            ("\"75\"", "\"4000000000\"", "run_info::too_large", None),
            ("<Reads>", &"<a>".repeat(100_000), "run_info::too_large", None),
            ("\"75\"", "\"-1\"", "run_info::invalid_value", Some(3)),
            ("\"75\"", "\"0\"", "run_info::missing_reads", None),
            ("Number=\"1\"", "Number=\"2\"", "run_info::invalid_value", Some(4)),
            ("2_11101", "11101", "run_info::invalid_value", Some(6)),
        ] {
            let error = parse_run_info(&RUN_INFO.replace(original, replacement)).unwrap_err();
            assert_eq!((error.code.as_str(), error.line), (expected_code, expected_line), "{original}");
        }
    }
}
