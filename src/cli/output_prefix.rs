//! Writes the `PREFIX.name` outputs of `maude`, `mle` and `count`, without replacing an input.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::console::format_diagnostic;
use super::error::{CommandResult, build_overwrite_error, build_write_error};
use crate::disk::OverwriteGuard;
use crate::export::output_files::{check_manifest_listing, write_named_outputs};
use crate::export::results::{Output, OutputContent};
use crate::model::Diagnostics;
use crate::model::text::replace_control_characters;
use crate::project::input_files::InputFiles;

/// The first bytes of `PREFIX.log`, in every version.
const LOG_SIGNATURE: &str = "guidewatch ";
/// The first bytes of each output of `maude`, which writes no log.
const MAUDE_SIGNATURES: [(&str, &str); 3] = [
    ("guides.tsv", "guide\tscreen\treplicate\tmean\tllRatio\tZ\t"),
    ("elements.tsv", "element\tscreen\treplicate\tnumGuides\tmeanZ\t"),
    ("windows.tsv", "chr\tstart\tend\tscreen\treplicate\tnumGuides\tmeanZ\t"),
];

/// The value of `--output-prefix`, and the input files that no output may replace.
pub struct OutputPrefix<'a> {
    prefix: &'a Path,
    guard: OverwriteGuard,
}

impl<'a> OutputPrefix<'a> {
    /// `other_inputs` are the files that the command reads besides `files`.
    pub fn new<'b>(prefix: &'a Path, files: &'b InputFiles, other_inputs: impl IntoIterator<Item = &'b Path>) -> Self {
        Self { prefix, guard: OverwriteGuard::new(files.iter_paths().chain(other_inputs)) }
    }

    /// Returns the path of each of `names`. Fails if one of them must not be replaced.
    pub fn resolve_paths<'b>(&self, names: impl IntoIterator<Item = &'b str>) -> CommandResult<Vec<PathBuf>> {
        let resolve_name = |name| {
            let path = self.append_name(name);
            self.guard.check_output(&path)?;
            check_manifest_listing(&path, |_| self.is_earlier_output(name)).map(|()| path)
        };
        let paths: Result<_, _> = names.into_iter().map(resolve_name).collect();
        paths.map_err(|error| build_overwrite_error(error, "-n"))
    }

    /// Writes `outputs`, or none of them if one must not be replaced.
    pub fn write_outputs(&self, outputs: &[Output]) -> CommandResult {
        let paths = self.resolve_paths(outputs.iter().map(|(name, _)| name.as_str()))?;
        write_named_outputs(outputs, &paths).map_err(|error| build_write_error(self.prefix, error))
    }

    /// Returns a text output with the current content of its file before it.
    pub fn prepend_existing_text(&self, (name, mut content): Output) -> Output {
        let path = self.append_name(&name);
        if let OutputContent::Text(text) = &mut content
            && path.is_file()
            && let Ok(bytes) = std::fs::read(path)
        {
            text.insert_str(0, &String::from_utf8_lossy(&bytes));
        }
        (name, content)
    }

    fn append_name(&self, name: &str) -> PathBuf {
        let mut path = self.prefix.as_os_str().to_owned();
        path.push(format!(".{name}"));
        PathBuf::from(path)
    }

    /// Returns whether guidewatch wrote `PREFIX.name`, according to its header or to the log with the same prefix.
    fn is_earlier_output(&self, name: &str) -> bool {
        let maude_signature = MAUDE_SIGNATURES.into_iter().find(|(maude_name, _)| *maude_name == name);
        let (signed_name, signature) = maude_signature.unwrap_or(("log", LOG_SIGNATURE));
        let (path, mut first_bytes) = (self.append_name(signed_name), vec![0; signature.len()]);
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut first_bytes)).is_ok()
            && first_bytes == signature.as_bytes()
    }
}

/// Returns `PREFIX.log`, which MAGeCK pipelines expect: the command line, `messages` and `diagnostics`.
pub fn build_log_output(messages: impl IntoIterator<Item = String>, diagnostics: &Diagnostics) -> Output {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let header = format!("{LOG_SIGNATURE}{} {}", env!("CARGO_PKG_VERSION"), arguments.join(" "));
    let mut text = String::new();
    for line in std::iter::once(header).chain(messages).chain(diagnostics.iter().map(format_diagnostic)) {
        text.push_str(&replace_control_characters(&line));
        text.push('\n');
    }
    ("log".to_owned(), OutputContent::Text(text))
}
