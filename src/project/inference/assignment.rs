//! The state of column inference: the roles that are assigned so far.

use super::profile::{TableProfile, ValueKind};
use crate::model::text::{NameList, normalize_keyword};
use crate::model::{ColumnEvidence, ColumnRole, Diagnostic};
use crate::project::table::{Aliases, InputTable};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("each of the columns {candidates} could be the {}", .role.get_label())]
#[diagnostic(
    code(columns::ambiguous_role),
    help("Set `{}` under [columns] in guidewatch.toml to one of them", role.get_setting_key().unwrap_or_default())
)]
struct AmbiguousRoleError {
    role: ColumnRole,
    candidates: NameList,
}

/// Only a count table has samples and experiment labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    Counts,
    Library,
}

/// A partial assignment of roles to columns.
pub struct Assignment<'a> {
    pub kind: TableKind,
    pub profile: TableProfile<'a>,
    /// Each header, as `normalize_keyword` returns it.
    pub keywords: Vec<String>,
    pub roles: Vec<Option<(ColumnRole, ColumnEvidence)>>,
    /// The roles that `[columns]` sets to "", which no column receives.
    pub disabled_roles: Vec<ColumnRole>,
}

impl<'a> Assignment<'a> {
    pub fn new(table: &'a InputTable, kind: TableKind) -> Self {
        Self {
            kind,
            profile: TableProfile::new(table),
            keywords: table.get_header().iter().map(|name| normalize_keyword(name)).collect(),
            roles: vec![None; table.count_columns()],
            disabled_roles: Vec::new(),
        }
    }

    pub fn set_role(&mut self, column_index: usize, role: ColumnRole, evidence: ColumnEvidence) {
        self.roles[column_index] = Some((role, evidence));
    }

    pub fn find_column(&self, role: ColumnRole) -> Option<usize> {
        self.roles.iter().position(|entry| entry.is_some_and(|(other, _)| other == role))
    }

    /// Returns whether `role` is neither assigned nor disabled.
    pub fn needs_role(&self, role: ColumnRole) -> bool {
        self.find_column(role).is_none() && !self.disabled_roles.contains(&role)
    }

    pub fn has_kind(&self, column_index: usize, kind: ValueKind) -> bool {
        self.profile.kinds[column_index] == kind
    }

    pub fn has_alias(&self, column_index: usize, aliases: Aliases) -> bool {
        aliases.contains(&self.keywords[column_index].as_str())
    }

    /// Returns whether the header contains one of `fragments`.
    pub fn has_fragment(&self, column_index: usize, fragments: &[&str]) -> bool {
        fragments.iter().any(|fragment| self.keywords[column_index].contains(fragment))
    }

    /// Returns the columns without a role that satisfy `predicate`.
    pub fn list_unassigned(&self, predicate: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.roles.len()).filter(|&index| self.roles[index].is_none() && predicate(index)).collect()
    }

    /// Returns the columns without a role that match `aliases`, by precedence. The first must have a unique header.
    pub fn list_named(&self, aliases: Aliases) -> Result<Vec<usize>, Diagnostic> {
        let mut indices = self.list_unassigned(|index| self.has_alias(index, aliases));
        indices.sort_by_key(|&index| aliases.iter().position(|alias| *alias == self.keywords[index]));
        match indices[..] {
            [first, second, ..] if self.keywords[first] == self.keywords[second] => {
                Err(self.profile.table.build_duplicate_column_error(first))
            }
            _ => Ok(indices),
        }
    }

    /// Assigns `role`, if it is needed, to the first column that matches `aliases` and whose values satisfy `is_valid`.
    pub fn assign_named(
        &mut self,
        role: ColumnRole,
        aliases: Aliases,
        is_valid: impl Fn(&Self, usize) -> bool,
    ) -> Result<(), Diagnostic> {
        if self.needs_role(role)
            && let Some(index) = self.list_named(aliases)?.into_iter().find(|&index| is_valid(self, index))
        {
            self.set_role(index, role, ColumnEvidence::HeaderAndValues);
        }
        Ok(())
    }

    pub fn build_ambiguity_error(&self, role: ColumnRole, candidates: &[usize]) -> Diagnostic {
        let table = self.profile.table;
        let candidates = candidates.iter().map(|&index| &table.get_header()[index]).collect();
        table.build_header_error(AmbiguousRoleError { role, candidates })
    }
}

/// Keeps the `candidates` that satisfy `predicate`, unless none does.
pub fn narrow_candidates(candidates: &mut Vec<usize>, predicate: impl Fn(usize) -> bool) {
    if candidates.len() > 1 && candidates.iter().any(|&index| predicate(index)) {
        candidates.retain(|&index| predicate(index));
    }
}
