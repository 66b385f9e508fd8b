//! A question that is answered by selecting a choice or by typing a value.

/// One possible answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    /// The text that is displayed and searched.
    pub label: String,
    /// Secondary text beside the label.
    pub note: String,
    /// The answer if this choice is selected.
    pub value: String,
}

impl Choice {
    /// Creates a choice whose answer is its `label`.
    pub fn new(label: impl Into<String>, note: impl Into<String>) -> Self {
        let label = label.into();
        Self { value: label.clone(), label, note: note.into() }
    }

    /// Creates a choice whose answer is the empty string.
    pub fn new_empty(label: &str, note: &str) -> Self {
        Self { value: String::new(), ..Self::new(label, note) }
    }
}

/// The content of a choice list. With no `choices`, it is a text prompt.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChoiceForm {
    /// The question.
    pub title: String,
    /// An explanation of the expected answer. May be empty.
    pub help: String,
    /// The answers that are offered.
    pub choices: Vec<Choice>,
    /// Whether typed text is itself an answer. Otherwise it only searches `choices`.
    pub accepts_text: bool,
    /// The value to select initially or, in a text prompt, the initial text.
    pub current_value: String,
}

impl ChoiceForm {
    /// Returns the choices whose label contains `query`, ignoring letter case: an exact match first, then those that
    /// start with it. If text is accepted and no label equals `query`, the first entry is `query` itself.
    #[must_use]
    pub fn list_matches(&self, query: &str) -> Vec<Choice> {
        let (query, lowercase_query) = (query.trim(), query.trim().to_lowercase());
        let rank_choice = |choice: &Choice| {
            let label = choice.label.to_lowercase();
            let offset = label.find(&lowercase_query)?;
            Some((choice.label != query, label != lowercase_query, offset > 0))
        };
        let mut ranked: Vec<_> =
            self.choices.iter().filter_map(|choice| Some((rank_choice(choice)?, choice))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let has_exact_match = ranked.first().is_some_and(|(_, choice)| choice.label.to_lowercase() == lowercase_query);
        let offers_query = self.accepts_text && !has_exact_match && (self.choices.is_empty() || !query.is_empty());
        let typed_choice = offers_query.then(|| Choice::new(query, "as typed"));
        typed_choice.into_iter().chain(ranked.into_iter().map(|(_, choice)| choice.clone())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_are_ranked_and_typed_text_precedes_partial_matches() {
        let choices = ["Mid_High", "High_2", "high", "low"].map(|label| Choice::new(label, "")).to_vec();
        let list_values = |accepts_text, query| {
            let form = ChoiceForm { choices: choices.clone(), accepts_text, ..ChoiceForm::default() };
            form.list_matches(query).into_iter().map(|choice| choice.value).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(list_values(true, "HIGH"), "high High_2 Mid_High");
        assert_eq!(list_values(true, " lo "), "lo low");
        assert_eq!(list_values(false, "lo"), "low");
        assert_eq!(list_values(true, ""), "Mid_High High_2 high low");
        assert_eq!(list_values(false, "x"), "");
    }
}
