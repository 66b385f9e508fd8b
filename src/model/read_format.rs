//! The formats of read files, as their names indicate them.

/// The extensions of the compression formats that are read. A file's first bytes decide which of them it has.
const COMPRESSION_EXTENSIONS: [&str; 8] = ["gz", "gzip", "bgz", "zst", "zstd", "bz", "bz2", "bzip2"];
/// The extensions of compressed or encrypted FASTQ that is not read.
const UNSUPPORTED_COMPRESSION_EXTENSIONS: [&str; 18] = [
    "xz", "lzma", "lz", "lz4", "lzo", "z", "br", "sz", "zip", "7z", "rar", "tar", "tgz", "spring", "genozip", "dsrc",
    "gpg", "c4gh",
];

/// The format of a read file after decompression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadFormat {
    Fastq,
    Sam,
    Bam,
    /// Reads that must be converted first.
    Unsupported {
        name: &'static str,
        conversion: &'static str,
    },
}

impl ReadFormat {
    /// Returns `file_name` without its extensions, and its format. Returns `None` if it does not name a read file.
    pub fn split_file_name(file_name: &str) -> Option<(&str, Self)> {
        let (mut stem, mut unsupported_compression) = (file_name, None);
        loop {
            let (rest, extension) = stem.rsplit_once('.')?;
            let extension = extension.to_ascii_lowercase();
            stem = rest;
            let format = match extension.as_str() {
                "fastq" | "fq" => Self::Fastq,
                "sam" => Self::Sam,
                "bam" | "ubam" => Self::Bam,
                "cram" => Self::Unsupported { name: "CRAM", conversion: "`samtools view -b`" },
                "sra" => Self::Unsupported { name: "SRA", conversion: "`fasterq-dump`" },
                "ora" => {
                    let stem = Self::split_file_name(stem).map_or(stem, |(stem, _)| stem);
                    return Some((stem, Self::Unsupported { name: "ORA", conversion: "Illumina's `orad`" }));
                }
                extension if COMPRESSION_EXTENSIONS.contains(&extension) => continue,
                extension => {
                    let name = UNSUPPORTED_COMPRESSION_EXTENSIONS.into_iter().find(|&name| name == extension)?;
                    unsupported_compression = Some(Self::Unsupported { name, conversion: "the program that wrote it" });
                    continue;
                }
            };
            return Some((stem, unsupported_compression.unwrap_or(format)));
        }
    }

    /// A file with any other name is read as FASTQ.
    pub fn from_path(path: &std::path::Path) -> Self {
        Self::split_file_name(&path.file_name().unwrap_or_default().to_string_lossy())
            .map_or(Self::Fastq, |(_, format)| format)
    }

    pub fn is_alignment(self) -> bool {
        matches!(self, Self::Sam | Self::Bam)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognizes_read_files_but_not_their_sidecar_files() {
        for (file_name, expected) in [
            ("a.1.FASTQ.GZ", Some(("a.1", "fastq"))),
            ("a.fq.zst", Some(("a", "fastq"))),
            ("a.sam.bz2", Some(("a", "sam"))),
            ("a.bam", Some(("a", "bam"))),
            ("a.fastq.ora", Some(("a", "ORA"))),
            ("a.cram", Some(("a", "CRAM"))),
            ("a.fq.xz", Some(("a", "xz"))),
            ("a.fastq.tar.gz", Some(("a", "tar"))),
            ("a.fq.gz.md5", None),
            ("a.bam.bai", None),
            ("a_fastqc.zip", None),
            ("a.tsv.gz", None),
            ("fastq", None),
        ] {
            let actual = ReadFormat::split_file_name(file_name).map(|(stem, format)| match format {
                ReadFormat::Fastq => (stem, "fastq"),
                ReadFormat::Sam => (stem, "sam"),
                ReadFormat::Bam => (stem, "bam"),
                ReadFormat::Unsupported { name, .. } => (stem, name),
            });
            assert_eq!(actual, expected, "{file_name}");
        }
    }
}
