//! The incremental conversion of one SAM or BAM file.

use foldhash::HashSet;

use super::bam::BamParser;
use super::barcode_names::is_barcode_name;
use super::error::AlignmentError;
use super::record::SequencedRead;
use super::sam::SamParser;
use super::templates::TemplateWriter;
use crate::model::limits::MAX_BARCODE_NAMES;

enum Parser {
    Sam(SamParser),
    Bam(BamParser),
}

/// Converts decompressed SAM or BAM data to FASTQ text with two records per template.
pub struct AlignmentConverter {
    parser: Parser,
    /// The data after the last complete record.
    input_buffer: Vec<u8>,
    template_writer: TemplateWriter,
    barcode_names: HashSet<Vec<u8>>,
}

impl AlignmentConverter {
    pub fn for_sam() -> Self {
        Self::new(Parser::Sam(SamParser::default()))
    }

    /// Unless `is_at_start`, the input must start at a record.
    pub fn for_bam(is_at_start: bool) -> Self {
        Self::new(Parser::Bam(BamParser::new(is_at_start)))
    }

    fn new(parser: Parser) -> Self {
        Self {
            parser,
            input_buffer: Vec::new(),
            template_writer: TemplateWriter::default(),
            barcode_names: HashSet::default(),
        }
    }

    /// Returns whether a new converter could continue after the input so far.
    pub fn is_at_boundary(&self) -> bool {
        self.is_between_records() && !self.template_writer.has_unpaired_reads()
    }

    fn is_between_records(&self) -> bool {
        self.input_buffer.is_empty() && !matches!(&self.parser, Parser::Bam(parser) if !parser.is_past_header())
    }

    /// Returns the buffer to which the caller appends input.
    pub fn get_input_buffer(&mut self) -> &mut Vec<u8> {
        &mut self.input_buffer
    }

    /// Appends the complete templates of the input buffer to `text`.
    pub fn convert_records(&mut self, text: &mut Vec<u8>) -> Result<(), AlignmentError> {
        let mut buffer = std::mem::take(&mut self.input_buffer);
        let mut input = &buffer[..];
        while let Some(read) = match &mut self.parser {
            Parser::Sam(parser) => parser.parse_next_read(&mut input)?,
            Parser::Bam(parser) => parser.parse_next_read(&mut input)?,
        } {
            self.add_read(read, text)?;
        }
        buffer.drain(..buffer.len() - input.len());
        self.input_buffer = buffer;
        Ok(())
    }

    /// Assumes that the input has ended, and appends a last SAM record without a terminator and the reads without a mate
    /// to `text`. Returns whether there were any, in which case further input cannot be converted correctly.
    pub fn flush_pending_records(&mut self, text: &mut Vec<u8>) -> Result<bool, AlignmentError> {
        let was_at_boundary = self.is_at_boundary();
        // A line that does not parse is incomplete, which is an error only once the file is final.
        if let Parser::Sam(parser) = &mut self.parser
            && let Ok(read) = parser.parse_line(&self.input_buffer)
        {
            self.input_buffer.clear();
            read.map(|read| self.add_read(read, text)).transpose()?;
        }
        if self.is_between_records() {
            self.template_writer.flush_unpaired_reads(text);
        }
        Ok(!was_at_boundary && self.is_at_boundary())
    }

    fn add_read(&mut self, read: SequencedRead, text: &mut Vec<u8>) -> Result<(), AlignmentError> {
        if is_barcode_name(&read.barcode) && !self.barcode_names.contains(&read.barcode) {
            if self.barcode_names.len() == MAX_BARCODE_NAMES {
                return Err(AlignmentError::TooManyBarcodes { max_count: MAX_BARCODE_NAMES });
            }
            self.barcode_names.insert(read.barcode.clone());
        }
        self.template_writer.add_read(read, text)
    }
}
