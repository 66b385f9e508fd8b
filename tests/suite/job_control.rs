//! Suspending and resuming the workbench under an interactive shell in a pseudo-terminal.

use guidewatch::internal::simulate::ScreenKind;
use pty_process::blocking::Command;
use rustix::process::{Signal, kill_process};
use vt100::MouseProtocolMode;

use crate::support::{TestProject, build_small_spec};
use crate::terminal::Terminal;

const WORKBENCH_COMMAND: &str = "\"$PROGRAM\" --mouse";
const FIRST_ROW_LABEL: &str = " 1/240 ";

/// Starts `command` from bash, and opens the Guides view.
fn start_workbench_in_shell(project: &TestProject, command: &str) -> Terminal {
    let variables = [("PROGRAM", env!("CARGO_BIN_EXE_guidewatch")), ("PS1", "$ "), ("HISTFILE", "")];
    let shell = Command::new("bash").args(["--norc", "--noprofile", "--noediting", "-i"]).envs(variables);
    let mut terminal = Terminal::spawn_command(shell, &project.root, [100, 30]);
    terminal.send_keys(&format!("{command}\n"));
    terminal.wait_for_text("Hits at FDR");
    terminal.send_keys("3");
    terminal.wait_for_text(FIRST_ROW_LABEL);
    terminal
}

#[track_caller]
fn assert_terminal_is_restored(terminal: &Terminal) {
    let screen = terminal.parser.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
    assert!(!terminal.is_in_raw_mode());
}

/// Checks the full redraw and the terminal modes, then that keys work and that quitting restores the terminal.
#[track_caller]
fn assert_workbench_resumes(terminal: &mut Terminal) {
    terminal.wait_until(|screen| {
        ["1 Overview", "g010", FIRST_ROW_LABEL].iter().all(|text| screen.contains(text)) && !screen.contains("Stopped")
    });
    terminal.send_keys("j");
    terminal.wait_for_text(" 2/240 ");
    let screen = terminal.parser.screen();
    assert!(screen.alternate_screen() && screen.hide_cursor() && screen.bracketed_paste());
    assert_ne!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
    assert!(terminal.is_in_raw_mode());
    terminal.send_keys("q");
    terminal.wait_for_text("exit code 0");
    assert_terminal_is_restored(terminal);
}

const FOREGROUND_COMMAND: &str = "fg; echo exit code $?\n";

#[test]
fn ctrl_z_restores_the_terminal_and_fg_redraws() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let wrapper_command = format!("sh -c '{WORKBENCH_COMMAND}; exit $?'");
    for (command, keys) in
        [(WORKBENCH_COMMAND, "\x1a"), (WORKBENCH_COMMAND, ":suspend\r"), (wrapper_command.as_str(), "\x1a")]
    {
        let mut terminal = start_workbench_in_shell(&project, command);
        terminal.send_keys(keys);
        terminal.wait_for_text("Stopped");
        assert_terminal_is_restored(&terminal);
        terminal.send_keys(FOREGROUND_COMMAND);
        assert_workbench_resumes(&mut terminal);
    }
}

#[test]
fn ctrl_z_preserves_prompt_input_across_a_resize() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = start_workbench_in_shell(&project, WORKBENCH_COMMAND);
    terminal.send_keys(":partial\x1a");
    terminal.wait_for_text("Stopped");
    terminal.resize_window([120, 40]);
    terminal.send_keys("fg\n");
    terminal.wait_until(|screen| screen.lines().nth(39).is_some_and(|line| line.contains("partial")));
}

#[test]
fn external_stop_signals_are_followed_by_a_redraw() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    for signal in [Signal::TSTP, Signal::STOP] {
        let mut terminal = start_workbench_in_shell(&project, WORKBENCH_COMMAND);
        kill_process(terminal.get_foreground_group(), signal).unwrap();
        terminal.wait_for_text("Stopped");
        if signal == Signal::TSTP {
            assert_terminal_is_restored(&terminal);
        }
        terminal.send_keys(FOREGROUND_COMMAND);
        assert_workbench_resumes(&mut terminal);
    }
}

#[test]
fn background_process_neither_draws_nor_reads_until_fg() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = start_workbench_in_shell(&project, WORKBENCH_COMMAND);
    terminal.send_keys("\x1a");
    terminal.wait_for_text("Stopped");
    terminal.send_keys("bg; sleep 1; echo started $((6*7)); sleep 1\n");
    terminal.wait_for_text("started 42");
    // This line stays readable on the terminal while the shell sleeps.
    terminal.send_keys(&format!("jobs; until [ -e resume ]; do sleep 0.1; done; {FOREGROUND_COMMAND}"));
    terminal.wait_for_text("Running");
    assert_terminal_is_restored(&terminal);
    project.write_file("resume", "");
    assert_workbench_resumes(&mut terminal);
}

#[test]
fn suspended_process_exits_on_sigterm() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = start_workbench_in_shell(&project, WORKBENCH_COMMAND);
    terminal.send_keys("\x1a");
    terminal.wait_for_text("Stopped");
    terminal
        .send_keys("id=$(jobs -p); kill %1; while kill -0 $id 2>/dev/null; do sleep 0.1; done; echo exited $((6*7))\n");
    terminal.wait_for_text("exited 42");
    assert_terminal_is_restored(&terminal);
}

#[test]
fn ctrl_z_is_refused_without_a_job_control_shell() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut terminal = Terminal::start_program(&project.root, &[], [100, 30]);
    terminal.wait_for_text("Hits at FDR");
    terminal.send_keys("\x1a");
    terminal.wait_for_text("Cannot suspend");
    terminal.send_keys("q");
    assert_eq!(terminal.wait_for_exit(), Some(0));
}
