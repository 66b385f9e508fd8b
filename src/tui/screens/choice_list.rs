//! A choice list or a text prompt, in a window over the page.

use ratatui::layout::{Constraint, Rect};
use ratatui::widgets::{Clear, Widget};

use super::footer::draw_input_field;
use crate::tui::state::ChoiceList;
use crate::tui::widgets::{RenderContext, measure_width, wrap_lines};
use crate::view::figure::{Line, StyleRole};

const MAX_WINDOW_WIDTH: u16 = 76;
const MAX_VISIBLE_CHOICE_COUNT: usize = 14;
/// The rows of the two borders and of the input field.
const OVERHEAD_HEIGHT: usize = 3;
/// The columns of the two borders and of the margins inside them.
const OVERHEAD_WIDTH: u16 = 4;

/// Draws `list` at the bottom of the area, so that the summary above a page stays visible.
pub fn draw_choice_list(context: &mut RenderContext, list: &ChoiceList) {
    let (form, width) = (&list.form, context.area.width.min(MAX_WINDOW_WIDTH));
    let help = (!form.help.is_empty()).then(|| Line::new(StyleRole::Faint, &form.help));
    let error = list.error.as_ref().map(|error| Line::new(StyleRole::Error, error));
    let text_lines = wrap_lines(&Vec::from_iter(help.into_iter().chain(error)), width.saturating_sub(OVERHEAD_WIDTH));
    // The height does not depend on the search text. One row is for that text as an answer.
    let is_text_prompt = form.accepts_text && form.choices.is_empty();
    let row_count = if is_text_prompt { 0 } else { (form.choices.len() + 1).min(MAX_VISIBLE_CHOICE_COUNT) };
    let height = ((text_lines.len() + row_count + OVERHEAD_HEIGHT) as u16).min(context.area.height);
    let area = context.area.centered_horizontally(Constraint::Length(width));
    let mut window = context.clip_to(Rect { y: area.bottom().saturating_sub(height + 1).max(area.y), height, ..area });
    Clear.render(window.area, window.buffer);
    window.buffer.set_style(window.area, window.theme.get_style(StyleRole::Plain));
    let interior = window.draw_border(&form.title).area;
    let keys = if is_text_prompt {
        " Enter confirm  Esc cancel "
    } else {
        " type to search  ↑↓ move  Enter select  Esc cancel "
    };
    window.add_margins(0, 1).draw_corner_label(keys, StyleRole::Faint);

    let mut interior = window.clip_to(interior);
    interior.add_margins(1, 1).draw_lines(&text_lines);
    let mut interior = interior.skip_rows(text_lines.len() as u16);
    draw_input_field(&mut interior.add_margins(1, 0), "> ", &list.input);
    if !is_text_prompt {
        draw_matches(&mut interior.skip_rows(1), list);
    }
}

fn draw_matches(context: &mut RenderContext, list: &ChoiceList) {
    let (width, row_count) = (context.area.width, usize::from(context.area.height));
    let first_index = (list.cursor_index + 1).saturating_sub(row_count);
    let visible_matches = list.matches.iter().enumerate().skip(first_index).take(row_count);
    let label_width = visible_matches.clone().map(|(_, choice)| measure_width(&choice.label)).max().unwrap_or(0);
    let label_width = label_width.min(width * 2 / 3);
    for (y, (index, choice)) in (0..).zip(visible_matches) {
        context.draw_truncated_text(1, y, &choice.label, label_width, StyleRole::Plain);
        context.draw_text(label_width + 3, y, &choice.note, StyleRole::Faint);
        if index == list.cursor_index {
            context.draw_symbol(0, y, '▸', StyleRole::Accent);
            context.buffer.set_style(Rect { y: context.area.y + y, height: 1, ..context.area }, context.theme.cursor.0);
        }
    }
    if list.matches.is_empty() {
        context.draw_text(1, 0, "No choice matches", StyleRole::Faint);
    }
    context.draw_overflow_label(list.matches.len().saturating_sub(first_index));
}
