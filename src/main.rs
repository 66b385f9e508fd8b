//! The `guidewatch` command.

fn main() -> std::process::ExitCode {
    guidewatch::run_command_line()
}
