//! Separates the user's `sbatch` options that apply to one job from those that apply to both.

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;

use crate::model::text::quote_value;

/// The short options of sbatch(1) that require a value, which is either attached or the next argument.
const SHORT_OPTIONS_WITH_VALUE: &[u8] = b"AaBbCcDdeFGiJLMmNnopqStwx";
/// The only short option with an optional value, which must be attached.
const NO_KILL_OPTION: u8 = b'k';

const OPTION_HELP: &str = "Give only sbatch options after `--`, as in `-- --time 30 --array=%10`";

/// An invalid argument after `--`.
#[derive(Debug, PartialEq, thiserror::Error, miette::Diagnostic)]
pub enum OptionError {
    #[error("the sbatch option {} has no value", quote_value(option))]
    #[diagnostic(code(slurm::missing_option_value), help("{OPTION_HELP}"))]
    MissingValue { option: String },
    #[error("the limit after `%` in the array specification {} is not a non-negative integer", quote_value(value))]
    #[diagnostic(code(slurm::invalid_throttle), help("{OPTION_HELP}"))]
    InvalidThrottle { value: String },
    #[error("the sbatch argument {} would replace the job script", quote_value(argument))]
    #[diagnostic(code(slurm::job_script_argument), help("{OPTION_HELP}"))]
    JobScript { argument: String },
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum OptionKind {
    Array,
    Dependency,
    Clusters,
    Quiet,
    TestOnly,
    Wait,
    Wrap,
    /// Passed to both jobs. Its value is free text, which may look like an option.
    FreeText,
}

impl OptionKind {
    /// Accepts the unambiguous abbreviations that `getopt_long(3)` does.
    fn from_long_name(name: &[u8]) -> Option<Self> {
        let long_options = [
            ("array", "ar", Self::Array),
            ("dependency", "dep", Self::Dependency),
            ("clusters", "cluster", Self::Clusters),
            ("quiet", "qu", Self::Quiet),
            ("test-only", "te", Self::TestOnly),
            ("wait", "wait", Self::Wait),
            ("wrap", "wr", Self::Wrap),
            ("comment", "com", Self::FreeText),
            ("job-name", "job", Self::FreeText),
        ];
        long_options.into_iter().find_map(|(full_name, shortest_prefix, kind)| {
            (full_name.as_bytes().starts_with(name) && name.starts_with(shortest_prefix.as_bytes())).then_some(kind)
        })
    }

    fn from_short_name(letter: u8) -> Option<Self> {
        match letter {
            b'a' => Some(Self::Array),
            b'd' => Some(Self::Dependency),
            b'M' => Some(Self::Clusters),
            b'Q' => Some(Self::Quiet),
            b'W' => Some(Self::Wait),
            _ => None,
        }
    }

    fn requires_value(self) -> bool {
        !matches!(self, Self::Quiet | Self::TestOnly | Self::Wait)
    }
}

/// The user's sbatch options, with those that apply to only one job extracted.
#[derive(Debug, Default, PartialEq)]
pub struct SbatchOptions {
    /// The arguments for both jobs, in the user's order.
    pub(super) shared_arguments: Vec<OsString>,
    /// The `N` of `--array=...%N`.
    pub(super) array_throttle: Option<NonZero<u32>>,
    pub(super) dependency: Option<OsString>,
    pub(super) clusters: Option<OsString>,
    pub(super) should_wait: bool,
    /// Whether `--test-only` was given, so that nothing is submitted.
    pub is_test_only: bool,
}

impl SbatchOptions {
    /// Parses `arguments`, which override the value of `SBATCH_ARRAY_INX` in `array_variable`.
    ///
    /// # Errors
    ///
    /// Fails if an option lacks its value, the array throttle is invalid, or an argument is a job script.
    pub fn parse_arguments(arguments: &[OsString], array_variable: Option<OsString>) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut array_specification = array_variable;
        for ParsedOption { kind, name, value } in split_options(arguments)? {
            match kind {
                Some(OptionKind::Array) => array_specification = value,
                Some(OptionKind::Dependency) => options.dependency = value,
                Some(OptionKind::Clusters) => options.clusters = value,
                Some(OptionKind::Wait) => options.should_wait = true,
                // With `--quiet`, sbatch submits the job without printing the id that the fit job depends on.
                Some(OptionKind::Quiet) => {}
                Some(OptionKind::Wrap) => return Err(OptionError::JobScript { argument: "--wrap".to_owned() }),
                Some(OptionKind::TestOnly | OptionKind::FreeText) | None => {
                    options.is_test_only |= kind == Some(OptionKind::TestOnly);
                    options.shared_arguments.extend([name].into_iter().chain(value));
                }
            }
        }
        options.array_throttle = parse_throttle(&array_specification.unwrap_or_default().to_string_lossy())?;
        Ok(options)
    }
}

/// Returns the `N` of `INDEXES%N`. For Slurm, 0 means no limit.
fn parse_throttle(specification: &str) -> Result<Option<NonZero<u32>>, OptionError> {
    let Some((_, limit)) = specification.split_once('%') else { return Ok(None) };
    limit.parse().map(NonZero::new).map_err(|_| OptionError::InvalidThrottle { value: specification.to_owned() })
}

/// One option. Without a `kind`, `name` and `value` are the arguments to pass on.
struct ParsedOption {
    kind: Option<OptionKind>,
    name: OsString,
    value: Option<OsString>,
}

fn build_os_string(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

/// Splits `arguments` as `getopt_long(3)` does, including groups of short options such as `-Ha0-9%2`.
fn split_options(arguments: &[OsString]) -> Result<Vec<ParsedOption>, OptionError> {
    let mut options = Vec::new();
    let mut remaining = arguments.iter().cloned().peekable();
    let require_value = |value: Option<OsString>, name: &OsStr| {
        value.map(Some).ok_or_else(|| OptionError::MissingValue { option: name.to_string_lossy().into_owned() })
    };
    while let Some(argument) = remaining.next() {
        match argument.as_bytes() {
            [b'-', b'-', text @ ..] if !text.is_empty() => {
                let mut parts = text.splitn(2, |&byte| byte == b'=');
                let long_name = parts.next().unwrap_or_default();
                let (kind, attached_value) = (OptionKind::from_long_name(long_name), parts.next().map(build_os_string));
                options.push(if kind.is_some_and(OptionKind::requires_value) {
                    let name = build_os_string(&[b"--", long_name].concat());
                    ParsedOption {
                        kind,
                        value: require_value(attached_value.or_else(|| remaining.next()), &name)?,
                        name,
                    }
                } else {
                    // Long options differ between Slurm versions, so an unknown one is assumed to take a value.
                    let may_take_value = kind.is_none() && attached_value.is_none();
                    let value = remaining.next_if(|next| may_take_value && !next.as_bytes().starts_with(b"-"));
                    ParsedOption { kind, name: argument.clone(), value }
                });
            }
            [b'-', letters @ ..] if letters.first().is_some_and(|&letter| letter != b'-') => {
                for (index, &letter) in letters.iter().enumerate() {
                    let (kind, name) = (OptionKind::from_short_name(letter), build_os_string(&[b'-', letter]));
                    if letter == NO_KILL_OPTION {
                        let name = build_os_string(&[b"-", &letters[index..]].concat());
                        options.push(ParsedOption { kind, name, value: None });
                        break;
                    }
                    if SHORT_OPTIONS_WITH_VALUE.contains(&letter) {
                        let suffix = &letters[index + 1..];
                        let value = if suffix.is_empty() { remaining.next() } else { Some(build_os_string(suffix)) };
                        options.push(ParsedOption { kind, value: require_value(value, &name)?, name });
                        break;
                    }
                    options.push(ParsedOption { kind, name, value: None });
                }
            }
            _ => return Err(OptionError::JobScript { argument: argument.to_string_lossy().into_owned() }),
        }
    }
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    fn parse_line(line: &str) -> Result<SbatchOptions, OptionError> {
        SbatchOptions::parse_arguments(&split_words(line), None)
    }

    #[test]
    fn extracts_per_job_options_in_every_spelling() {
        for line in [
            "--array=0-9%3 --dependency=afterok:7 --clusters=a,b --wait --quiet -H",
            "--array %3 --dependency afterok:7 --clusters a,b --wait -H --quiet",
            "--ar=1%9 --arr 0-9:2%3 --dep afterok:7 --cluster=a,b --qui -HW",
            "-a 0-9%3 -d afterok:7 -M a,b -W -Q -H",
            "-QHa0-9%3 -Wdafterok:7 -Ma,b",
        ] {
            let expected = SbatchOptions {
                shared_arguments: split_words("-H"),
                array_throttle: NonZero::new(3),
                dependency: Some("afterok:7".into()),
                clusters: Some("a,b".into()),
                should_wait: true,
                is_test_only: false,
            };
            assert_eq!(parse_line(line), Ok(expected), "{line}");
        }
    }

    #[test]
    fn passes_other_options_and_their_values_to_both_jobs() {
        let line = "--account lab -J -a --comment -d --wait-all-nodes=1 --cluster-constraint=a --deadline=now -koff";
        assert_eq!(parse_line(line), Ok(SbatchOptions { shared_arguments: split_words(line), ..Default::default() }));
        assert_eq!(parse_line("-padM").unwrap().shared_arguments, split_words("-p adM"));
    }

    #[test]
    fn arguments_override_the_array_variable() {
        let parse_throttle_with_variable = |line| {
            SbatchOptions::parse_arguments(&split_words(line), Some("0-9%4".into()))
                .unwrap()
                .array_throttle
                .map(NonZero::get)
        };
        assert_eq!(["", "-a %2", "-a 0-3", "-a %0"].map(parse_throttle_with_variable), [Some(4), Some(2), None, None]);
    }

    #[test]
    fn rejects_missing_values_invalid_throttles_and_job_scripts() {
        for option in ["--array", "-p", "--comment"] {
            assert_eq!(parse_line(option), Err(OptionError::MissingValue { option: option.into() }));
        }
        assert_eq!(parse_line("-a 0-9%x"), Err(OptionError::InvalidThrottle { value: "0-9%x".into() }));
        for (line, argument) in [("--time=5 job.sh", "job.sh"), ("--wrap=true", "--wrap"), ("-H -- -W", "--")] {
            assert_eq!(parse_line(line), Err(OptionError::JobScript { argument: argument.into() }));
        }
    }
}
