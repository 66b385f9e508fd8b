//! Runs the workbench in a pseudo-terminal.

use std::time::Duration;

use guidewatch::internal::simulate::{ScreenKind, SimulatedScreen};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{TestProject, build_small_spec, wait_until};
use crate::terminal::{CURSOR_POSITION_QUERY, CURSOR_POSITION_REPLY, Terminal};

fn open_workbench(project: &TestProject, arguments: &[&str]) -> Terminal {
    let mut terminal = Terminal::start_program(&project.root, arguments, [100, 30]);
    terminal.wait_for_text("Hits at FDR");
    terminal
}

#[test]
fn file_change_updates_display_and_hangup_exits() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = open_workbench(&project, &[]);
    project.edit_table("counts.tsv", |rows| rows[1][5] = "7777".to_owned());
    terminal.send_keys("3\r");
    terminal.wait_for_text("7,777");
    let expected = project.run_without_cache();
    wait_until("current results", || {
        project.get_path("results/run.json").exists() && project.read_results("results") == expected
    });
    terminal.hang_up();
    assert_eq!(terminal.wait_for_exit(), Some(0));
}

#[test]
fn terminal_is_restored_after_quit_interrupt_and_sigterm() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    for key in [Some("q"), Some("/\x03"), None] {
        let mut terminal = open_workbench(&project, &[]);
        assert!(terminal.parser.screen().alternate_screen());
        match key {
            Some(key) => terminal.send_keys(key),
            None => kill_process(Pid::from_child(&terminal.child), Signal::TERM).unwrap(),
        }
        assert_eq!(terminal.wait_for_exit(), Some(0));
        assert!(!terminal.parser.screen().alternate_screen() && !terminal.parser.screen().hide_cursor());
    }
    project.assert_command_fails("", 1, &["needs a terminal", "guidewatch run"]);
}

#[test]
fn idle_workbench_writes_nothing_and_movement_writes_only_changed_cells() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = open_workbench(&project, &[]);
    terminal.send_keys("3i");
    terminal.wait_until(|screen| screen.contains("g020") && screen.contains("live"));
    while terminal.read_output(Duration::from_millis(300)) {}
    assert!(!terminal.read_output(Duration::from_secs(3)));
    terminal.output_bytes.clear();
    terminal.send_keys("j");
    terminal.wait_for_text(" 2/240 ");
    assert!(terminal.output_bytes.len() < 1000, "{}", terminal.output_bytes.len());
    terminal.send_keys("y");
    terminal.wait_for_text("Copied");
    assert!(terminal.output_bytes.windows(5).any(|bytes| bytes == b"\x1b]52;"));
}

#[test]
fn ssh_flow_control_loses_no_repeated_key() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = Terminal::start_over_ssh(&project.root, [100, 30]);
    terminal.wait_for_text("Hits at FDR");
    terminal.send_keys("3");
    terminal.wait_for_text(" 1/240 ");
    let mut key_press_count = 0;
    while !terminal.output_bytes.windows(4).any(|bytes| bytes == CURSOR_POSITION_QUERY.as_bytes()) {
        assert!(key_press_count < 200, "no cursor position query after {key_press_count} key presses");
        terminal.send_keys("j");
        key_press_count += 1;
        while terminal.read_output(Duration::from_millis(20)) {}
    }
    terminal.send_keys(&format!("{}{CURSOR_POSITION_REPLY}", "j".repeat(30)));
    terminal.wait_for_text(&format!(" {}/240 ", key_press_count + 31));
}

#[test]
fn escape_sequences_in_names_are_not_written_to_terminal() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file(
        "counts.tsv",
        project.read_file("counts.tsv").replace("g001", "\x1b]0;title\x07").replace("rep1", "\x1b[41mrep\u{9b}1"),
    );
    let mut terminal = open_workbench(&project, &[]);
    terminal.send_keys("3\r");
    terminal.wait_for_text("]0;title");
    let output_bytes = [terminal.output_bytes.clone(), project.run_command("run").into_bytes()].concat();
    assert!(
        !["\x1b]0", "\x1b[41m", "\u{9b}"].iter().any(|escape| String::from_utf8_lossy(&output_bytes).contains(escape))
    );
}

#[test]
fn follower_displays_curves_without_counting_reads() {
    let project = TestProject::from_screen(&SimulatedScreen::new(build_small_spec(ScreenKind::Growth)), true);
    let mut terminal = Terminal::start_program(&project.root, &["--follow"], [100, 30]);
    terminal.wait_for_text("waiting for another guidewatch");
    assert!(!project.get_path(".guidewatch").exists());
    project.run_command("run");
    terminal.wait_for_text("Hits at FDR");
    terminal.send_keys("3");
    terminal.wait_for_text("Log-likelihood");
    terminal.wait_for_text("following");
}

#[test]
fn demo_flags_failed_sample_and_removes_its_directory() {
    let project = TestProject::new();
    let mut terminal = Terminal::start_program(&project.root, &["demo", "--seconds", "2"], [140, 40]);
    terminal.wait_until(|screen| {
        screen.contains("● live")
            && screen.lines().any(|line| line.contains("rep3_B") && line.contains("FAIL, excluded: bottleneck"))
    });
    assert_eq!(terminal.get_text().matches("ok: passed ").count(), 15);
    terminal.send_keys("o");
    terminal.wait_for_text("Jackpot in");
    terminal.send_keys("q");
    assert_eq!((terminal.wait_for_exit(), project.root.read_dir().unwrap().count()), (Some(0), 0));
}
