//! Where the guide is in a read, and how it is compared with the library.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::settings::Strand;

/// The position of the guide in the reads of one strand. The flanks have the orientation of the read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuideLayout {
    pub strand: Strand,
    /// The numbers of bases before the guide, in descending order of frequency.
    pub offsets: Vec<u16>,
    #[serde(rename = "left")]
    pub left_flank: String,
    #[serde(rename = "right")]
    pub right_flank: String,
    /// Whether the left flank is also searched for at other offsets.
    #[serde(rename = "searches")]
    pub searches_other_offsets: bool,
    /// Whether a guide may have one insertion or deletion.
    #[serde(rename = "indels")]
    pub allows_indel: bool,
    /// The same for all layouts of a source.
    pub library_trim: LibraryTrim,
}

/// A protospacer adjacent motif that a library may list as part of each sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Pam {
    /// Follows the spacer of Cas9 from *S. pyogenes*.
    Ngg,
    /// Follows the spacer of Cas9 from *S. aureus*.
    Nngrrt,
    /// Precedes the spacer of Cas12a.
    Tttv,
}

impl Pam {
    /// Returns the motif in IUPAC codes.
    pub fn get_motif(self) -> &'static str {
        match self {
            Self::Ngg => "NGG",
            Self::Nngrrt => "NNGRRT",
            Self::Tttv => "TTTV",
        }
    }
}

/// The bases of the library's sequences that the reads lack. The default is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LibraryTrim {
    pub pam: Option<Pam>,
    /// A leading G is removed from each sequence that has at least this length without its PAM.
    pub leading_g_min_length: Option<u8>,
}

impl LibraryTrim {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl fmt::Display for LibraryTrim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leading_g = self.leading_g_min_length.map(|_| "leading G".to_owned());
        let pam = self.pam.map(|pam| format!("{} PAM", pam.get_motif()));
        f.write_str(&leading_g.into_iter().chain(pam).collect::<Vec<_>>().join(" and "))
    }
}

/// A `[reads]` setting that prevents many reads from mapping.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SettingConflict {
    /// `strand` excludes the guides on `observed_strand`.
    Strand { observed_strand: Strand },
    /// `offsets` excludes guides. They are at `observed_range`, which is `None` if their offset is arbitrary.
    Offsets { observed_range: Option<[u16; 2]> },
    /// `before` or `after` is not next to the guides.
    Flanks,
}
