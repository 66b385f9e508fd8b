//! `run.json`: which files of a results directory guidewatch wrote, from which inputs, and whether they are current.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::SaveError;
use crate::disk::{self, OverwriteError, OverwriteGuard};
use crate::model::{Diagnostic, Diagnostics, ReadFile, Severity};
use crate::snapshot::{Analysis, InputFile, Snapshot};
use crate::view::run_verdict::{ReasonText, describe_reasons};

const FILE_NAME: &str = "run.json";
const PROGRAM_NAME: &str = "guidewatch";
/// The keys whose values determine the result tables.
const PROVENANCE_KEYS: [&str; 4] = ["version", "settings", "inputs", "exclusions"];
/// The top-level `stale` entry as it is printed, and a replacement of equal length.
const FRESH_ENTRY: &str = "\n  \"stale\": false";
const STALE_ENTRY: &str = "\n  \"stale\": true ";

/// One output file, with its path relative to the results directory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OutputRecord {
    pub(super) path: String,
    pub(super) bytes: u64,
    pub(super) xxh3: String,
}

/// The parsed `run.json` of one directory. Keys that this version does not know are preserved.
#[derive(Debug, Clone)]
pub(super) struct Manifest {
    directory: PathBuf,
    document: Value,
}

impl Manifest {
    /// Returns a manifest that lists no file.
    pub(super) fn create_empty(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), document: json!({ "program": PROGRAM_NAME, "outputs": [] }) }
    }

    /// Returns `None` if `directory` has no manifest, and refuses a `run.json` that another program wrote.
    pub(super) fn load_from_directory(directory: &Path) -> Result<Option<Self>, SaveError> {
        let path = directory.join(FILE_NAME);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let bytes = if path.is_file() { fs::read(&path)? } else { Vec::new() };
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(document) if document["program"] == PROGRAM_NAME => {
                Ok(Some(Self { directory: directory.to_owned(), document }))
            }
            _ => Err(OverwriteError::ForeignManifest { manifest: path }.into()),
        }
    }

    /// Describes the run that produced `analysis`, with no output listed yet.
    pub(super) fn describe_run(directory: &Path, snapshot: &Snapshot, analysis: &Analysis) -> Self {
        let (inputs, project) = (&analysis.inputs, analysis.get_project());
        let mut input_records: Vec<Value> = inputs.files.iter().map(describe_table).collect();
        for reads in &inputs.reads {
            input_records.extend(reads.files.iter().map(|file| describe_read_file(&reads.sample_name, file)));
        }
        let exclusions = project.exclusions.entries.iter().map(|entry| {
            json!({
                "kind": entry.kind.get_label(),
                "name": entry.name,
                "copy": entry.copy,
                "reason": entry.reason,
                "time": entry.time,
            })
        });
        let failed_samples = project
            .exclusions
            .failed_samples
            .iter()
            .map(|failure| json!({ "name": failure.name, "reason": failure.reason }));
        let reviews = inputs.reviews.iter().map(|review| {
            json!({
                "kind": review.kind.get_label(),
                "name": review.name,
                "decision": review.decision.get_label(),
                "note": review.note,
                "time": review.time,
            })
        });
        let diagnostics =
            Snapshot { save_diagnostics: Diagnostics::default(), ..snapshot.clone() }.collect_diagnostics();
        let reasons = inputs.verdict.as_ref().map_or_default(|verdict| describe_reasons(verdict, None));
        let document = json!({
            "program": PROGRAM_NAME,
            "version": env!("CARGO_PKG_VERSION"),
            "provisional": inputs.is_provisional(),
            "stale": false,
            "verdict": inputs.verdict.as_ref().map(|verdict| verdict.status.get_label()),
            "verdict_reasons": reasons.iter().map(describe_reason).collect::<Value>(),
            "settings": project.settings,
            "inputs": input_records,
            "outputs": [],
            "exclusions": exclusions.collect::<Value>(),
            "excluded_by_qc": failed_samples.collect::<Value>(),
            "reviews": reviews.collect::<Value>(),
            "errors": list_messages(diagnostics.iter(), Severity::Error),
            "warnings": list_messages(diagnostics.iter(), Severity::Warning),
            "notes": list_messages(diagnostics.iter(), Severity::Notice),
        });
        Self { directory: directory.to_owned(), document }
    }

    pub(super) fn get_path(&self) -> PathBuf {
        self.directory.join(FILE_NAME)
    }

    /// Returns the outputs and the pending outputs. A path that leaves the directory is ignored.
    pub(super) fn list_records(&self) -> Vec<OutputRecord> {
        let is_below_directory = |record: &OutputRecord| {
            Path::new(&record.path).components().all(|component| matches!(component, Component::Normal(_)))
        };
        let entries = ["outputs", "pending_outputs"].into_iter().filter_map(|key| self.document[key].as_array());
        entries.flatten().filter_map(|entry| OutputRecord::deserialize(entry).ok()).filter(is_below_directory).collect()
    }

    /// Makes `guard` refuse every existing file that this manifest does not list.
    pub(super) fn restrict_guard(&self, guard: OverwriteGuard) -> OverwriteGuard {
        let listed_paths = self.list_records().into_iter().map(|record| self.directory.join(record.path));
        guard.restrict_to_listed(&self.get_path(), listed_paths)
    }

    pub(super) fn has_same_provenance(&self, other: &Self) -> bool {
        // Both sides are printed and parsed, because a stored float can parse back to an adjacent value.
        let print_provenance = |manifest: &Self| {
            PROVENANCE_KEYS.map(|key| serde_json::from_str::<Value>(&manifest.document[key].to_string()).ok())
        };
        print_provenance(self) == print_provenance(other)
    }

    /// Stores this manifest as the description of `outputs`.
    pub(super) fn store_with_outputs(mut self, outputs: &[OutputRecord]) -> io::Result<()> {
        self.document["outputs"] = json!(outputs);
        self.store_document()
    }

    /// Marks the results stale and lists `new_records`, before their files are renamed. If the process is then killed,
    /// the directory holds a mix of two runs, and every file in it is still listed.
    pub(super) fn store_with_pending_outputs(mut self, new_records: &[OutputRecord]) -> io::Result<()> {
        let mut pending: Vec<Value> = self.document["pending_outputs"].as_array().cloned().unwrap_or_default();
        for entry in new_records.iter().map(|record| json!(record)) {
            if !pending.contains(&entry) {
                pending.push(entry);
            }
        }
        self.document["pending_outputs"] = pending.into();
        self.document["stale"] = true.into();
        self.store_document()
    }

    /// Marks the results stale because of the errors among `diagnostics`. If no new file can be written, as on a full
    /// disk, only the flag changes, in place.
    pub(super) fn store_as_stale(mut self, diagnostics: &Diagnostics) -> io::Result<()> {
        self.document["stale"] = true.into();
        self.document["errors"] = list_messages(diagnostics.iter(), Severity::Error);
        self.store_document().or_else(|_| self.overwrite_stale_flag())
    }

    fn overwrite_stale_flag(&self) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(self.get_path())?;
        match io::read_to_string(&file)?.find(FRESH_ENTRY) {
            Some(offset) => file.write_all_at(STALE_ENTRY.as_bytes(), offset as u64),
            None => Ok(()),
        }
    }

    /// The content is flushed, because an empty manifest after a power loss would make every later save a refusal. The
    /// directory is not: if the rename is lost, the previous manifest remains, and results can be recomputed.
    fn store_document(&self) -> io::Result<()> {
        disk::write_crash_consistently(&self.get_path(), format!("{:#}\n", self.document).as_bytes())
    }
}

fn list_messages<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>, severity: Severity) -> Value {
    diagnostics.filter(|diagnostic| diagnostic.severity == severity).map(ToString::to_string).collect()
}

fn describe_reason(reason: &ReasonText) -> Value {
    json!({ "level": reason.status.get_label(), "code": reason.code, "message": reason.message, "action": reason.action })
}

fn describe_table(file: &InputFile) -> Value {
    json!({ "path": file.path, "bytes": file.byte_count, "xxh3": file.checksum.to_string() })
}

fn describe_read_file(sample: &str, file: &ReadFile) -> Value {
    json!({
        "path": file.path,
        "bytes": file.size_bytes,
        "sample": sample,
        "state": file.state.get_label(),
        "reads": file.read_count,
        "counts_xxh3": file.counts_checksum.to_string(),
        "layout": file.layouts,
        "left_out": file.skip_reason,
    })
}
