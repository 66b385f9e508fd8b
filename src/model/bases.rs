//! Operations on nucleotide sequences as text.

/// Returns the reverse complement of `bases` in uppercase. Any character other than A, C, G or T becomes `N`.
pub fn reverse_complement(bases: &str) -> String {
    let complement_base = |base: char| match base.to_ascii_uppercase() {
        'A' => 'T',
        'C' => 'G',
        'G' => 'C',
        'T' => 'A',
        _ => 'N',
    };
    bases.chars().rev().map(complement_base).collect()
}
