//! Formats the output of Slurm's commands.

/// Joins the non-empty lines of a command's output into one line, for a diagnostic.
pub fn join_output_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join("; ").trim_end_matches('.').to_owned()
}
