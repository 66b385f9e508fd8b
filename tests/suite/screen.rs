//! Sends keys to the workbench without a terminal, and checks the rendered frames.

use std::sync::Arc;

use crossbeam_channel::Receiver;
use crossterm::event::{Event as TerminalEvent, KeyCode, KeyEvent, KeyModifiers};
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec};
use guidewatch::internal::snapshot::Snapshot;
use guidewatch::internal::tui::{App, Appearance, Event, ProjectCallbacks, Theme};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;

use crate::support::{TEST_TIMEOUT, TestProject, build_small_spec, get_repository_path};

/// The workbench, rendering into a buffer instead of a terminal.
pub struct TuiHarness {
    app: App<'static>,
    event_receiver: Receiver<Event>,
    /// The numbers of columns and rows.
    size: [u16; 2],
}

impl TuiHarness {
    /// Displays `snapshot`. Edits and exports apply to `project`.
    pub fn from_snapshot(project: &TestProject, snapshot: Snapshot, size: [u16; 2]) -> Self {
        let (event_sender, event_receiver) = crossbeam_channel::unbounded();
        let appearance = Appearance { theme: Theme::load_by_name("dark").unwrap(), is_ascii: false, uses_mouse: false };
        let [exclusion_paths, review_paths, export_paths] = std::array::from_fn(|_| project.get_project_paths());
        let (request_sender, setup_requests) = crossbeam_channel::unbounded();
        let (setup_paths, response_sender) = (project.get_project_paths(), event_sender.clone());
        std::thread::spawn(move || {
            setup_paths.serve_setup_requests(
                &setup_requests,
                || {},
                |response| _ = response_sender.send(Event::Setup(response)),
            );
        });
        let callbacks = ProjectCallbacks {
            send_setup_request: Box::new(move |request| request_sender.send(request).unwrap()),
            edit_exclusions: Box::new(move |added, removed| exclusion_paths.edit_exclusions(added, removed)),
            edit_reviews: Box::new(move |added, removed| review_paths.edit_reviews(added, removed)),
            check_export_path: Arc::new(move |path, snapshot| export_paths.check_named_output(path, snapshot)),
        };
        let mut harness = Self { app: App::new(appearance, event_sender, callbacks), event_receiver, size };
        harness.send_event(Event::Snapshot(Arc::new(snapshot)));
        harness
    }

    pub fn new(project: &TestProject, size: [u16; 2]) -> Self {
        Self::from_snapshot(project, project.compute_snapshot(), size)
    }

    /// Returns the frame after `event`.
    fn send_event(&mut self, event: Event) -> String {
        self.app.handle_event(event);
        self.render_text()
    }

    /// Waits for pending builds, and returns the frame without the time of day at the end of its header.
    pub fn render_text(&mut self) -> String {
        while self.app.has_pending_builds() {
            self.app.handle_event(self.event_receiver.recv_timeout(TEST_TIMEOUT).unwrap());
        }
        let [width, height] = self.size;
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.app.render_frame(&mut buffer);
        let mut frame = String::new();
        for (y, cells) in buffer.content.chunks(width.into()).enumerate() {
            let line: String = cells.iter().map(Cell::symbol).collect();
            let text = match line.rsplit_once(' ') {
                Some((prefix, time)) if y == 0 && time.contains(':') => prefix,
                _ => &line,
            };
            frame.extend([text.trim_end(), "\n"]);
        }
        frame
    }

    /// Returns the frame after the last of `keys`. `\r` is Enter, `\x1b` is Esc, `\t` is Tab and `\x15` is Ctrl-U.
    pub fn press_keys(&mut self, keys: &str) -> String {
        let mut frame = String::new();
        for key in keys.chars() {
            frame = self.send_event(build_key_event(key));
        }
        frame
    }

    pub fn reload_project(&mut self, project: &TestProject) -> String {
        self.send_event(Event::Snapshot(Arc::new(project.compute_snapshot())))
    }

    /// Exports to `path`, and returns the frame after the export has finished.
    pub fn export_to_file(&mut self, path: &str) -> String {
        self.press_keys(&format!(":export {path}\r"));
        self.app.wait_for_exports();
        while let Ok(event) = self.event_receiver.try_recv() {
            self.app.handle_event(event);
        }
        self.render_text()
    }
}

fn build_key_event(key: char) -> Event {
    let code = match key {
        '\r' => KeyCode::Enter,
        '\x1b' => KeyCode::Esc,
        '\t' => KeyCode::Tab,
        '\x15' => return Event::Terminal(TerminalEvent::Key(KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL))),
        character => KeyCode::Char(character),
    };
    Event::Terminal(TerminalEvent::Key(code.into()))
}

fn get_cursor_row_name(frame: &str) -> &str {
    frame.lines().find_map(|line| line.strip_prefix("│▸")).unwrap().split_whitespace().next().unwrap()
}

#[test]
fn sorting_screen_views_match_snapshots() {
    let mut workbench = TuiHarness::new(&TestProject::copy_from(&get_repository_path("sample_data/tiling")), [80, 24]);
    for (name, keys) in [
        ("overview", "1"),
        ("hits", "2"),
        ("guides_of_hit", "\r"),
        ("guide", "\r"),
        ("probe", ",,,,,,"),
        ("locus", "\r"),
        ("outliers", "o"),
        ("elements", "4"),
        ("help", "?"),
        ("ascii", "\x1b:ascii\r5--"),
    ] {
        insta::assert_snapshot!(name, workbench.press_keys(keys));
    }
}

#[test]
fn growth_screen_views_match_snapshots() {
    let mut workbench = TuiHarness::new(&TestProject::copy_from(&get_repository_path("sample_data/growth")), [130, 36]);
    for (name, keys) in [
        ("genes", "6"),
        ("gene", "\r"),
        ("volcano", "\x1bvl"),
        ("heat_map", "vvv"),
        ("checks", "2V"),
        ("agreement", "1v"),
    ] {
        insta::assert_snapshot!(name, workbench.press_keys(keys));
    }
}

#[test]
fn sorts_filters_searches_and_jumps() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    let (analysis, mut workbench) = (project.compute_analysis(), TuiHarness::new(&project, [100, 30]));
    let effects: Vec<f64> = (0..720).map(|guide| analysis.list_hit_results()[0].get_guide_effect(guide).0).collect();
    let find_extreme_guide = |sign: f64| {
        &analysis.get_guides().ids
            [(0..720).max_by(|&a, &b| (sign * effects[a]).total_cmp(&(sign * effects[b]))).unwrap()]
    };
    assert_eq!(get_cursor_row_name(&workbench.press_keys("3lls")), find_extreme_guide(1.0));
    assert_eq!(get_cursor_row_name(&workbench.press_keys("S")), find_extreme_guide(-1.0));
    let matching_count = effects[..640].iter().filter(|effect| effect.abs() > 0.3).count();
    assert!(workbench.press_keys("&|effect| > 0.3 !control\r").contains(&format!("1/{matching_count} ")));
    assert!(workbench.press_keys("\x1b&size>1\r").contains("no column is named `size`"));
    assert_eq!(get_cursor_row_name(&workbench.press_keys("\x1b/G123\r")), "g123");
    assert_eq!(get_cursor_row_name(&workbench.press_keys("1:e0\t\t\r")), "E02");
    assert!(workbench.press_keys(":1:1,002,000-1,003,000\r").contains("chr1:1,002,000-1,003,000"));
    assert!(workbench.press_keys("j\r").contains("[Guides of chr1:1002"));
}

#[test]
fn cursor_follows_its_guide_and_frozen_display_ignores_snapshots() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::new(&project, [100, 30]);
    workbench.press_keys("3jjjj");
    project.edit_table("counts.tsv", |rows| rows[1..].reverse());
    assert!(workbench.press_keys("f").contains("frozen") && workbench.reload_project(&project).contains(" 5/240 "));
    let unfrozen_frame = workbench.press_keys("f");
    assert!(get_cursor_row_name(&unfrozen_frame) == "g005" && unfrozen_frame.contains(" 236/240 "), "{unfrozen_frame}");
}

#[test]
fn marked_guides_are_excluded_with_a_reason_and_restored() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::new(&project, [100, 30]);
    assert!(workbench.press_keys("3  xtoo few cells\r").contains("Excluded 2 rows"));
    assert_eq!(
        project
            .read_table("exclusions.tsv")
            .iter()
            .map(|row| [row.get_text("name"), row.get_text("reason")])
            .collect::<Vec<_>>(),
        [["g001", "too few cells"], ["g002", "too few cells"]]
    );
    assert!(
        workbench.reload_project(&project).contains("×g001")
            && workbench.press_keys("k").contains("Excluded: too few cells")
    );
    assert!(workbench.press_keys("u").contains("Restored 2 rows") && project.read_table("exclusions.tsv").is_empty());
}

#[test]
fn locus_preserves_single_guide_extreme_among_thousands() {
    let project = TestProject::from_spec(ScreenSpec {
        target_count: 500,
        hit_fraction: 0.0,
        off_target_fraction: 0.0,
        cells_per_guide: 2000.0,
        reads_per_guide: None,
        log_abundance_sd: 0.0,
        ..build_small_spec(ScreenKind::Tiling)
    });
    project.edit_table("counts.tsv", |rows| [7, 12].into_iter().for_each(|column| rows[4000][column].push('0')));
    let frame = TuiHarness::new(&project, [80, 24]).press_keys("5");
    let full_block_columns: Vec<usize> = frame
        .lines()
        .nth(3)
        .unwrap()
        .chars()
        .enumerate()
        .filter(|(_, symbol)| *symbol == '█')
        .map(|(x, _)| x)
        .collect();
    assert!(matches!(full_block_columns[..], [43..=44]), "{frame}");
}

#[test]
fn every_page_renders_at_any_size_in_ascii() {
    for kind in [ScreenKind::Tiling, ScreenKind::Growth] {
        let project = TestProject::from_spec(ScreenSpec { condition_count: 2, ..build_small_spec(kind) });
        let mut workbench = TuiHarness::new(&project, [80, 24]);
        workbench.press_keys(":ascii\r");
        for size in [[1, 1], [20, 5], [39, 19], [80, 24], [300, 100]] {
            workbench.size = size;
            for key in "1\r\x1bvvv2\r\r.\r+vvvv3vv4vv5-6\rv\x1bvvvvv7\r\x1bv\r\x1bvvG/\x1b8v?\x1b:a\x1b".chars() {
                let frame = workbench.press_keys(&key.to_string());
                assert!(frame.is_ascii() && (workbench.size[0] < 80 || frame.matches('?').count() <= 2), "{frame}");
            }
        }
    }
}

#[test]
fn themes_load_inherit_and_report_errors() {
    let project = TestProject::new();
    for entry in get_repository_path("themes").read_dir().unwrap() {
        Theme::load_by_name(entry.unwrap().path().file_stem().unwrap().to_str().unwrap()).unwrap();
    }
    let load_custom_theme = |text: &str| {
        project.write_file("own.toml", text);
        Theme::load_by_name(project.get_path("own.toml").to_str().unwrap())
    };
    let theme = load_custom_theme("inherits = 'light'\ncursor = 'red on #000000 bold'").unwrap();
    assert_eq!(
        (theme.cursor.0, theme.tab.0),
        (
            ratatui::style::Style::new().red().bg(ratatui::style::Color::Rgb(0, 0, 0)).bold(),
            Theme::load_by_name("light").unwrap().tab.0
        )
    );
    for (source, invalid_word) in [("cursor = 'mauve'", "`mauve`"), ("curser = 'red'", "curser")] {
        let error = load_custom_theme(source).unwrap_err();
        assert_eq!(error.code, "theme::invalid");
        assert!(error.message.contains(invalid_word), "{error}");
    }
    assert_eq!(load_custom_theme("inherits = 'absent'").unwrap_err().code, "theme::unreadable");
}

#[test]
fn keys_wait_for_the_requested_row_order() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::new(&project, [100, 30]);
    // No built page is delivered between these keys.
    for key in "3Sx\r".chars() {
        workbench.app.handle_event(build_key_event(key));
    }
    let selected_guide = get_cursor_row_name(&workbench.render_text()).to_owned();
    assert_ne!(selected_guide, "g001");
    assert_eq!(project.read_table("exclusions.tsv")[0].get_text("name"), selected_guide);
}

#[test]
fn scrolling_resumes_from_the_clamped_offset() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::new(&project, [80, 24]);
    assert!(workbench.press_keys("?G").contains("Ctrl-c"));
    assert!(!workbench.press_keys("k").contains("Ctrl-c"));
    let last_page = workbench.press_keys("\x1b3iG");
    let get_first_visible_row = |frame: &str| frame.lines().nth(3).unwrap().to_owned();
    assert_eq!(get_first_visible_row(&workbench.press_keys("kkk")), get_first_visible_row(&last_page));
}

#[test]
fn exclusion_uses_stored_table_instead_of_displayed_snapshot() {
    let project = TestProject::copy_from(&get_repository_path("sample_data/tiling"));
    let mut workbench = TuiHarness::new(&project, [100, 30]);
    let guide = get_cursor_row_name(&workbench.press_keys("oi")).to_owned();
    workbench.press_keys("x\r");
    workbench.reload_project(&project);
    // The displayed snapshot still has the guide as excluded, and the inspector is hidden.
    assert!(workbench.press_keys("ux\r").contains(&format!("Excluded {guide}")));
    let analysis = project.compute_analysis();
    let outlier =
        analysis.list_hit_results()[0].find_outlier(analysis.get_guides().ids.find_index(&guide).unwrap()).unwrap();
    assert_eq!(
        project.read_table("exclusions.tsv")[0].get_text("reason"),
        guidewatch::internal::view::outliers::describe_outlier(outlier)
    );
    assert!(workbench.press_keys("x\r").contains("Already excluded"));
}

#[test]
fn failed_sample_alert_remains_until_manual_exclusion() {
    let project = TestProject::from_spec(ScreenSpec { replicate_count: 3, ..build_small_spec(ScreenKind::Growth) });
    project.edit_table("counts.tsv", |rows| rows[1..].iter_mut().for_each(|row| row[3] = "0".to_owned()));
    let mut workbench = TuiHarness::new(&project, [80, 24]);
    assert!(workbench.press_keys("2").contains("FAIL cond1_rep1 (excluded): empty"));
    workbench.press_keys("1jx\r2");
    assert!(!workbench.reload_project(&project).contains("FAIL"));
}
