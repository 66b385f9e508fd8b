//! Records exclusions and `keep` reviews in the project, and reverts them.

use crate::model::text::{format_count, replace_control_characters};
use crate::model::{Diagnostic, Exclusion, Review, ReviewDecision, ReviewKind};
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::inspect::describe_finding;
use crate::view::{ItemKey, Subject};

/// Adds the first rows to a project table and removes the second. Returns the added rows that were not present.
pub type EditTable<'a, Row> = Box<dyn Fn(&[Row], &[Row]) -> Result<Vec<Row>, Diagnostic> + 'a>;

/// The rows that one command added to a table.
enum UndoEntry {
    Exclusions(Vec<Exclusion>),
    Reviews(Vec<Review>),
}

/// Edits the project's tables, and records each edit for undo.
pub struct ProjectEditor<'a> {
    edit_exclusions: EditTable<'a, Exclusion>,
    edit_reviews: EditTable<'a, Review>,
    undo_stack: Vec<UndoEntry>,
}

impl<'a> ProjectEditor<'a> {
    /// Starts with an empty undo stack.
    pub fn new(edit_exclusions: EditTable<'a, Exclusion>, edit_reviews: EditTable<'a, Review>) -> Self {
        Self { edit_exclusions, edit_reviews, undo_stack: Vec::new() }
    }

    /// Stores an exclusion for each of `keys`. If `reason` is empty, each item's outlier or QC finding is recorded.
    pub fn exclude_items(&mut self, state: &mut State, keys: &[ItemKey], reason: &str) {
        let Some(entries) = build_exclusions(state, keys, reason) else {
            let message = "Nothing was excluded: a selected row is no longer in the project";
            return state.set_status_message(StyleRole::Warning, message);
        };
        match (self.edit_exclusions)(&entries, &[]) {
            Ok(added) if added.is_empty() => {
                state.set_status_message(StyleRole::Faint, "Already excluded; u undoes it");
            }
            Ok(added) => {
                let names = summarize_names(added.iter().map(|entry| &entry.name));
                self.record_edit(state, &format!("Excluded {names}"), UndoEntry::Exclusions(added));
            }
            Err(error) => state.set_status_message(StyleRole::Error, error.to_string()),
        }
    }

    /// Stores `keep` for the marked samples, or else the selected one, that are excluded because they failed QC.
    pub fn keep_samples(&mut self, state: &mut State, note: &str) {
        let time = format_current_time();
        let build_review = |key: &ItemKey| Review {
            note: replace_control_characters(note).into_owned(),
            time: time.clone(),
            ..Review::new(ReviewKind::Sample, &key.name, ReviewDecision::Keep)
        };
        let keys = state.list_marked_or_selected_keys();
        let reviews: Vec<Review> = keys.iter().filter(|key| state.is_failed_sample(key)).map(build_review).collect();
        if reviews.is_empty() && list_selected_keep_reviews(state).is_empty() {
            return state.set_status_message(StyleRole::Faint, "Select a sample that is excluded because it failed QC");
        }
        match (self.edit_reviews)(&reviews, &[]) {
            Ok(added) if added.is_empty() => state.set_status_message(StyleRole::Faint, "Already kept; u undoes it"),
            Ok(added) => {
                let names = summarize_names(added.iter().map(|review| &review.name));
                self.record_edit(state, &format!("Kept {names}"), UndoEntry::Reviews(added));
            }
            Err(error) => state.set_status_message(StyleRole::Error, error.to_string()),
        }
    }

    fn record_edit(&mut self, state: &mut State, description: &str, undo_entry: UndoEntry) {
        state.set_status_message(StyleRole::Good, format!("{description}; u undoes it"));
        state.marked_keys.clear();
        self.undo_stack.push(undo_entry);
    }

    /// Reverts the last edit. If other entries exclude or keep the selected row, removes those instead.
    pub fn undo_edit(&mut self, state: &mut State) {
        let exclusions = list_selected_exclusions(state);
        let reviews = if exclusions.is_empty() { list_selected_keep_reviews(state) } else { Vec::new() };
        match self.undo_stack.last() {
            Some(UndoEntry::Exclusions(batch))
                if reviews.is_empty() && exclusions.iter().all(|entry| contains_exclusion(batch, entry)) =>
            {
                self.remove_exclusions(state, &batch.clone());
            }
            Some(UndoEntry::Reviews(batch))
                if exclusions.is_empty() && reviews.iter().all(|review| contains_review(batch, review)) =>
            {
                self.remove_reviews(state, &batch.clone());
            }
            _ if !exclusions.is_empty() => self.remove_exclusions(state, &exclusions),
            _ if !reviews.is_empty() => self.remove_reviews(state, &reviews),
            _ if state.get_selected_key().is_some_and(|key| state.is_failed_sample(&key)) => {
                state.set_status_message(StyleRole::Faint, "This sample is excluded because it failed QC; K keeps it");
            }
            _ => state.set_status_message(StyleRole::Faint, "Nothing to undo; select an excluded row to restore it"),
        }
    }

    fn remove_exclusions(&mut self, state: &mut State, entries: &[Exclusion]) {
        if let Err(error) = (self.edit_exclusions)(&[], entries) {
            return state.set_status_message(StyleRole::Error, error.to_string());
        }
        self.undo_stack.retain_mut(|undo_entry| {
            let UndoEntry::Exclusions(batch) = undo_entry else { return true };
            batch.retain(|entry| !contains_exclusion(entries, entry));
            !batch.is_empty()
        });
        let names = summarize_names(entries.iter().map(|entry| &entry.name));
        state.set_status_message(StyleRole::Good, format!("Restored {names}"));
    }

    fn remove_reviews(&mut self, state: &mut State, reviews: &[Review]) {
        if let Err(error) = (self.edit_reviews)(&[], reviews) {
            return state.set_status_message(StyleRole::Error, error.to_string());
        }
        self.undo_stack.retain_mut(|undo_entry| {
            let UndoEntry::Reviews(batch) = undo_entry else { return true };
            batch.retain(|review| !contains_review(reviews, review));
            !batch.is_empty()
        });
        let names = summarize_names(reviews.iter().map(|review| &review.name));
        state.set_status_message(StyleRole::Good, format!("No longer keeping {names}"));
    }
}

/// Returns the only name, or the number of rows.
pub fn summarize_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    match Vec::from_iter(names)[..] {
        [name] => name.clone(),
        ref names => format_count(names.len(), "row"),
    }
}

/// Returns the local time in RFC 3339 format.
fn format_current_time() -> String {
    jiff::ZonedDateTime::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
}

fn contains_exclusion(entries: &[Exclusion], entry: &Exclusion) -> bool {
    entries.iter().any(|candidate| candidate.covers_entry(entry))
}

fn contains_review(reviews: &[Review], review: &Review) -> bool {
    reviews.iter().any(|candidate| candidate.is_same_decision(review))
}

/// Returns `None` if one of `keys` is no longer in the project.
fn build_exclusions(state: &State, keys: &[ItemKey], reason: &str) -> Option<Vec<Exclusion>> {
    let (snapshot, time) = (&state.snapshot, format_current_time());
    // Guide rows are rendered from the analysis, so their copy numbers refer to its row order.
    let inputs = snapshot.analysis.as_ref().map(|analysis| &analysis.inputs).or(snapshot.inputs.as_ref())?;
    let build_entry = |key: &ItemKey| {
        let reason = if reason.is_empty() {
            describe_finding(snapshot, key, state.contrast.as_ref()).unwrap_or_else(|| "no reason given".to_owned())
        } else {
            replace_control_characters(reason).into_owned()
        };
        Some(Exclusion { reason, time: time.clone(), ..key.build_exclusion(inputs)? })
    };
    keys.iter().map(build_entry).collect()
}

/// Returns the entries that exclude the selected item.
fn list_selected_exclusions(state: &State) -> Vec<Exclusion> {
    match (state.get_selected_key(), &state.snapshot.inputs) {
        (Some(key), Some(inputs)) => key.find_exclusions(&inputs.project).into_iter().cloned().collect(),
        _ => Vec::new(),
    }
}

/// Returns the `keep` reviews of the selected sample.
fn list_selected_keep_reviews(state: &State) -> Vec<Review> {
    match (state.get_selected_key(), &state.snapshot.inputs) {
        (Some(key), Some(inputs)) if key.subject == Subject::Sample => {
            inputs.reviews.iter().filter(|review| review.keeps_sample(&key.name)).cloned().collect()
        }
        _ => Vec::new(),
    }
}
