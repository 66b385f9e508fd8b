//! Escapes users' text for HTML and SVG.

use crate::model::text::replace_control_characters;

/// Returns `text` in a form that is safe as element content and as a quoted attribute value.
pub fn escape_markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&replace_control_characters(text)).into_owned()
}
