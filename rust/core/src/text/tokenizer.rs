//! Cuts text into rows of cells.

use std::borrow::Cow;

use crate::Result;
use crate::error::ensure;

/// A cell's text, copied only if it held an escaped quote.
pub type Cell<'a> = Cow<'a, [u8]>;

/// How cells are written. Spaces round a cell are not part of it, unless they are in quotes.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    /// The byte that escapes a quote in a quoted cell. With none, a quote is an ordinary character.
    pub escape: Option<u8>,
    /// The cell with this index takes the rest of its line.
    pub rest: Option<usize>,
}

/// Why a row has no cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadQuote {
    Unclosed,
    TextAfter,
}

/// How much text a row takes.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub bytes: usize,
    pub lines: u64,
}

impl Dialect {
    pub fn check(&self) -> Result<()> {
        let usable = self.delimiter.is_ascii() && !b"\n\"".contains(&self.delimiter);
        ensure(usable, "the delimiter must be one ASCII character, and no quote or line end")?;
        ensure(matches!(self.escape, None | Some(b'"' | b'\\')), "unknown escape character")
    }

    /// Replaces `cells` with those of the row that `text` starts with.
    #[inline(always)]
    pub fn row<'a>(
        &self,
        text: &'a [u8],
        cells: &mut Vec<Cell<'a>>,
    ) -> std::result::Result<Extent, BadQuote> {
        let spaced = self.delimiter == b' ';
        let other_stop = if spaced { b'\t' } else { b'\n' };
        let skip_padding = |mut at: usize| {
            while text.get(at).is_some_and(|&byte| byte == b' ' || (spaced && byte == b'\t')) {
                at += 1;
            }
            at
        };
        let ends_row = |at: usize| text.get(at).is_none_or(|&byte| byte == b'\n');
        let (mut at, mut lines) = (skip_padding(0), 1);
        cells.clear();
        loop {
            let end = if self.rest == Some(cells.len()) {
                let end = find(text, at, *b"\n");
                cells.push(Cow::Borrowed(text[at..end].trim_ascii_end()));
                end
            } else if let (Some(escape), Some(b'"')) = (self.escape, text.get(at)) {
                let (cell, after) = unquote(text, at + 1, escape)?;
                lines += cell.iter().filter(|&&byte| byte == b'\n').count() as u64;
                cells.push(cell);
                let end = skip_padding(after);
                match (spaced, ends_row(end)) {
                    (_, true) => end,
                    (true, _) if end > after => after,
                    (false, _) if text[end] == self.delimiter => end,
                    _ => return Err(BadQuote::TextAfter),
                }
            } else {
                let end = find(text, at, [self.delimiter, other_stop, b'\n']);
                let mut cell = &text[at..end];
                while let [start @ .., b' '] = cell {
                    cell = start;
                }
                cells.push(Cow::Borrowed(cell));
                end
            };
            if ends_row(end) {
                return Ok(Extent { bytes: text.len().min(end + 1), lines });
            }
            at = skip_padding(end + 1);
            if spaced && ends_row(at) {
                return Ok(Extent { bytes: text.len().min(at + 1), lines });
            }
        }
    }

    /// Each row of `text` with the lines before it. A row with a bad quote becomes one cell.
    pub fn rows<'a>(&self, mut text: &'a [u8], most: usize) -> Vec<(u64, Vec<Cell<'a>>)> {
        let (mut rows, mut line) = (Vec::new(), 0);
        while !text.is_empty() && rows.len() < most {
            let mut cells = Vec::new();
            let extent = self.row(text, &mut cells).unwrap_or_else(|_| {
                let whole = first_line(text);
                cells = vec![Cow::Borrowed(whole.trim_ascii())];
                Extent { bytes: whole.len(), lines: 1 }
            });
            rows.push((line, cells));
            line += extent.lines;
            text = &text[extent.bytes..];
        }
        rows
    }
}

/// The start of `text`, up to and with its first line end.
pub fn first_line(text: &[u8]) -> &[u8] {
    &text[..text.len().min(find(text, 0, *b"\n") + 1)]
}

/// The quoted cell whose content starts at `at`, and the position after its closing quote.
fn unquote(
    text: &[u8],
    mut at: usize,
    escape: u8,
) -> std::result::Result<(Cell<'_>, usize), BadQuote> {
    let mut copied = Vec::new();
    loop {
        let stop = find(text, at, [b'"', escape]);
        let part = &text[at..stop];
        match text[stop..] {
            [] => return Err(BadQuote::Unclosed),
            [_, b'"', ..] => {
                copied.extend(part.iter().chain(b"\""));
                at = stop + 2;
            }
            [b'"', ..] if copied.is_empty() => return Ok((Cow::Borrowed(part), stop + 1)),
            [b'"', ..] => return Ok((Cow::Owned([&copied, part].concat()), stop + 1)),
            _ => {
                copied.extend(&text[at..=stop]);
                at = stop + 1;
            }
        }
    }
}

/// The first position from `at` that holds one of `stops`, or the length of `text`.
///
/// Cells are too short for `memchr` to repay its call, so this tests eight bytes in one integer.
#[inline(always)]
fn find<const N: usize>(text: &[u8], mut at: usize, stops: [u8; N]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(bytes) = text[at..].first_chunk() {
        let word = u64::from_le_bytes(*bytes);
        let hits = stops.iter().fold(0, |hits, &stop| {
            let zero_at_stop = word ^ (ONES * u64::from(stop));
            hits | (zero_at_stop.wrapping_sub(ONES) & !zero_at_stop)
        }) & (ONES << 7);
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    text[at..].iter().position(|byte| stops.contains(byte)).map_or(text.len(), |found| at + found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str, delimiter: u8, escape: Option<u8>) -> Vec<String> {
        let rows = Dialect { delimiter, escape, rest: None }.rows(text.as_bytes(), 1);
        rows[0].1.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect()
    }

    #[test]
    fn quotes_keep_delimiters_and_spaces() {
        assert_eq!(cells("a , \" b,\"\"\n\" ,\n", b',', Some(b'"')), ["a", " b,\"\n", ""]);
        assert_eq!(cells(r#""a\b \"c\"" d"#, b' ', Some(b'\\')), [r#"a\b "c""#, "d"]);
        assert_eq!(cells("\"a\tb\n", b'\t', None), ["\"a", "b"]);
    }

    #[test]
    fn a_space_stands_for_any_run_of_blanks() {
        assert_eq!(cells("  first_long_cell \t b \n", b' ', None), ["first_long_cell", "b"]);
    }
}
