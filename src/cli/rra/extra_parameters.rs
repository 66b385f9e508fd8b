//! Parses `--additional-rra-parameters`, the flags that MAGeCK passes to its `RRA` program.

use clap::Parser;

use crate::cli::value_parsers::build_range_parser;
use crate::model::text::quote_value;
use crate::stats::rra::MAX_NULL_GUIDE_COUNT;

#[derive(Debug, thiserror::Error)]
pub enum ExtraParameterError {
    #[error("a quotation mark is not closed")]
    UnclosedQuote,
    #[error(
        "{} is not supported; expected -p, --permutation, --max-permutation-per-group, --skip-gene, \
         --min-number-goodsgrna, --min-percentage-goodsgrna or --max-sgrnapergene-permutation",
        quote_value(flag)
    )]
    UnsupportedFlag { flag: String },
    #[error("{message}")]
    InvalidValue { message: String },
}

/// The supported flags of `RRA`.
#[derive(Debug, Clone, Default, Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
pub struct ExtraParameters {
    #[arg(short = 'p', value_parser = build_range_parser(0.0, 1.0))]
    pub alpha: Option<f64>,
    #[arg(long)]
    pub skip_gene: Vec<String>,
    #[arg(long, default_value_t = 0)]
    pub min_number_goodsgrna: u32,
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 1.0))]
    pub min_percentage_goodsgrna: f64,
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_NULL_GUIDE_COUNT)))]
    pub max_sgrnapergene_permutation: Option<u32>,
    /// The p-values are exact, so a number of permutations changes no result.
    #[arg(long = "permutation", alias = "max-permutation-per-group")]
    _permutation_count: Option<u64>,
}

/// Splits `text` as a shell does, and parses the flags in it.
pub fn parse_extra_parameters(text: &str) -> Result<ExtraParameters, ExtraParameterError> {
    let words = shlex::split(text).ok_or(ExtraParameterError::UnclosedQuote)?;
    ExtraParameters::try_parse_from(words).map_err(|error| match error.get(clap::error::ContextKind::InvalidArg) {
        Some(flag) if error.kind() == clap::error::ErrorKind::UnknownArgument => {
            ExtraParameterError::UnsupportedFlag { flag: flag.to_string() }
        }
        _ => {
            let message = error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned();
            ExtraParameterError::InvalidValue { message }
        }
    })
}
