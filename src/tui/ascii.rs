//! Converts a rendered frame to ASCII, so that widgets need no separate ASCII code path.

use ratatui::buffer::Buffer;

use super::widgets::BRAILLE_BLOCK_START;

/// Each group of Unicode symbols, and the ASCII character that replaces them.
const ASCII_REPLACEMENTS: [(&str, char); 18] = [
    ("─╌┄", '-'),
    ("│┊╎▏", '|'),
    ("╭╮╰╯┌┐└┘├┤┬┴┼", '+'),
    ("▁▂", '_'),
    ("▃▄░", ':'),
    ("▅▆▒▬", '='),
    ("▓", '%'),
    ("▇█▀▐▌", '#'),
    ("▔", '"'),
    ("·", '.'),
    ("•●◆", '*'),
    ("▴▲↑", '^'),
    ("▾▼↓", 'v'),
    ("▸›→", '>'),
    ("‹←", '<'),
    ("×", 'x'),
    ("μ", 'u'),
    ("±…", '~'),
];
/// The bits of the dots in the upper two rows of a Braille pattern.
const UPPER_DOT_MASK: u8 = 0b0001_1011;

/// Replaces every non-ASCII symbol in `buffer`. Symbols without a replacement become `?`.
pub fn convert_to_ascii(buffer: &mut Buffer) {
    for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
        let replacement = find_replacement(cell.symbol().chars().next().unwrap_or(' '));
        cell.set_char(replacement);
    }
}

fn find_replacement(symbol: char) -> char {
    let braille_dots = u32::from(symbol).checked_sub(BRAILLE_BLOCK_START).and_then(|dots| u8::try_from(dots).ok());
    match braille_dots {
        Some(dots) if dots.count_ones() > 5 => '#',
        Some(dots) if dots & !UPPER_DOT_MASK == 0 => '\'',
        Some(dots) if dots & UPPER_DOT_MASK == 0 => '.',
        Some(_) => ':',
        None => {
            ASCII_REPLACEMENTS.iter().find(|(symbols, _)| symbols.contains(symbol)).map_or('?', |&(_, ascii)| ascii)
        }
    }
}
