//! A job's id, in the format of `sbatch --parsable`.

use std::fmt;
use std::num::{NonZero, ParseIntError};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Identifies a job, or a whole job array.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobId {
    /// The job id that Slurm assigned.
    pub number: NonZero<u32>,
    /// The cluster that `--clusters` selected. `number` is meaningful only on that cluster.
    pub cluster: Option<String>,
}

impl FromStr for JobId {
    type Err = ParseIntError;

    /// Parses `NUMBER` or `NUMBER;CLUSTER`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (number, cluster) = text.split_once(';').unwrap_or((text, ""));
        Ok(Self { number: number.parse()?, cluster: (!cluster.is_empty()).then(|| cluster.to_owned()) })
    }
}

impl JobId {
    /// Returns the text that `from_str` parses.
    pub fn format_parsable(&self) -> String {
        format!("{};{}", self.number, self.cluster.as_deref().unwrap_or_default())
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.number)?;
        self.cluster.as_ref().map_or(Ok(()), |cluster| write!(formatter, " on cluster {cluster}"))
    }
}
