//! The terminal user interface. It displays snapshots and does not depend on how they are computed.
//!
//! Input flows through `app` to `controller`, which calls `handlers` to update `state`. `screens` renders a frame
//! from `&State` with `widgets`, and `terminal` writes it.

mod app;
mod appearance;
mod ascii;
pub mod commands;
mod controller;
mod event;
mod event_loop;
mod handlers;
mod page_builder;
mod screens;
mod state;
mod terminal;
mod text_plot;
mod theme;
mod widgets;

#[cfg(feature = "test-support")]
pub use app::App;
pub use appearance::Appearance;
pub use controller::ProjectCallbacks;
pub use event::Event;
pub use event_loop::run_workbench;
pub use text_plot::render_plot_as_text;
#[cfg(feature = "test-support")]
pub use theme::Theme;
