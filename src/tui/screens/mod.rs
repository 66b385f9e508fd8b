//! Renders a frame from the state, without modifying it.

mod choice_list;
mod footer;
mod header;
mod help;
mod inspector;
mod locus;
mod page;
mod setup;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::widgets::{Clear, Widget};

use super::ascii::convert_to_ascii;
use super::state::{Mode, State, Viewport};
use super::widgets::{RenderContext, wrap_lines};
use crate::view::Page;
use crate::view::figure::{Line, StyleRole};

const MAX_ALERT_HEIGHT: u16 = 2;
const MAX_STATUS_MESSAGE_HEIGHT: u16 = 3;

/// Renders `state` into `buffer`. Returns the measurements of the scrollable area, if the frame has one.
pub fn render_frame(state: &State, buffer: &mut Buffer) -> Option<Viewport> {
    let theme = &state.appearance.theme;
    buffer.set_style(buffer.area, theme.get_style(StyleRole::Plain));
    let mut context = RenderContext::new(buffer, theme);

    let alert_lines =
        header::find_alert(state).map_or_default(|alert| wrap_message(&alert, context.area, MAX_ALERT_HEIGHT));
    let heights = [
        Constraint::Length(1),
        Constraint::Length(alert_lines.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(1),
    ];
    let [header_area, alert_area, main_area, footer_area] = Layout::vertical(heights).areas(context.area);
    header::draw_header(&mut context.clip_to(header_area), state);
    context.clip_to(alert_area).add_margins(1, 0).draw_lines(&alert_lines);

    let viewport = draw_main_area(&mut context.clip_to(main_area), state);
    if let Mode::Choice(list) = &state.mode {
        choice_list::draw_choice_list(&mut context.clip_to(main_area), list);
    }
    match (&state.mode, &state.status_message) {
        (Mode::Prompt(prompt), _) => footer::draw_prompt(&mut context.clip_to(footer_area), prompt),
        (_, Some(message)) => draw_status_message(&mut context, footer_area, message),
        (Mode::Choice(_), None) => {}
        (_, None) => footer::draw_key_hints(&mut context.clip_to(footer_area), state),
    }
    if state.appearance.is_ascii {
        convert_to_ascii(buffer);
    }
    viewport
}

fn draw_main_area(context: &mut RenderContext, state: &State) -> Option<Viewport> {
    match state.mode {
        Mode::Help { scroll_offset } => Some(help::draw_help(context, state, scroll_offset)),
        _ if *state.get_page() == Page::Setup => setup::draw_setup(context, state),
        _ if state.get_detail_key().is_some() => {
            inspector::draw_full_screen(context, state.get_inspection()?, state.navigation.location.panel_offset);
            None
        }
        _ => page::draw_page(context, state),
    }
}

/// Wraps `message`, because its end contains the suggested fix, to at most `max_height` rows and 1/8 of the frame.
fn wrap_message(message: &Line, frame_area: Rect, max_height: u16) -> Vec<Line> {
    let mut lines = wrap_lines(std::slice::from_ref(message), frame_area.width.saturating_sub(1));
    lines.truncate((frame_area.height / 8).clamp(1, max_height).into());
    lines
}

/// Draws `message` over the footer and the rows above it, so that the page layout does not change.
fn draw_status_message(context: &mut RenderContext, footer_area: Rect, message: &Line) {
    let lines = wrap_message(message, context.area, MAX_STATUS_MESSAGE_HEIGHT);
    let height = lines.len() as u16;
    let y = footer_area.y.saturating_sub(height.saturating_sub(1));
    let mut context = context.clip_to(Rect { y, height, ..footer_area });
    Clear.render(context.area, context.buffer);
    context.buffer.set_style(context.area, context.theme.get_style(StyleRole::Plain));
    context.add_margins(1, 0).draw_lines(&lines);
}
