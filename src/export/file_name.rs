//! File names that derive from users' names.

const MAX_STEM_LENGTH: usize = 60;

/// Truncates `name` to 60 characters, and replaces all but ASCII letters, digits and `-` with `_`.
#[must_use]
pub fn sanitize_file_stem(name: &str) -> String {
    let sanitize_character =
        |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
    name.chars().take(MAX_STEM_LENGTH).map(sanitize_character).collect()
}
