//! The Unicode symbols that represent quantities.

/// Blocks that fill 0 to 8 eighths of a cell from the bottom.
pub const LOWER_BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The nearest blocks that fill 0 to 8 eighths of a cell from the top.
pub const UPPER_BLOCKS: [char; 9] = [' ', '▔', '▔', '▀', '▀', '▀', '█', '█', '█'];
/// The code point of the empty Braille pattern. The low 8 bits of a pattern select its dots.
pub const BRAILLE_BLOCK_START: u32 = 0x2800;
const SHADES: [char; 5] = ['·', '░', '▒', '▓', '█'];

/// Returns the shade for an `intensity` from 0 to 1.
pub fn get_shade_symbol(intensity: f64) -> char {
    SHADES[(intensity * (SHADES.len() - 1) as f64).round() as usize]
}
