//! Turns a stream of text into columns of codes and numbers.

use rayon::prelude::*;

use super::dictionary::Dictionary;
use super::numbers;
use super::tokenizer::{BadQuote, Cell, Dialect, Extent, first_line};
use crate::error::ensure;
use crate::{Error, Job, Result};

/// The bytes that one thread takes at a time: its cells then stay in the cache.
const PIECE: usize = 48 << 10;
const LONGEST_ROW: usize = 256 << 20;

/// What to take from each row.
#[derive(Debug, Clone)]
pub struct Schema {
    pub dialect: Dialect,
    /// The fewest and the most cells in a row. Empty cells past the most are allowed.
    pub widths: (usize, usize),
    /// Groups of text columns that share a dictionary. An empty group takes every cell.
    pub groups: Vec<Vec<usize>>,
    pub numbers: Vec<usize>,
    /// What messages call the numbers.
    pub number_name: String,
    pub decimal: Option<char>,
    /// Whether an empty number, or `NA`, is NaN and not an error.
    pub allows_missing: bool,
    /// Whether a quoted cell may hold lines that would also fit the table as rows.
    pub trusts_quotes: bool,
    /// Whether a row that starts with `#` or `%` is a comment. By default it is one unless it fits.
    pub comments: Option<bool>,
}

/// The values of some rows, row by row.
#[derive(Debug, Default)]
pub struct Block {
    /// One list for each group.
    pub codes: Vec<Vec<u32>>,
    pub numbers: Vec<f64>,
    /// The number of cells in each row, if a group takes every cell.
    pub widths: Vec<u32>,
}

/// Counts of what was read.
#[derive(Debug, Default, Clone, Copy)]
pub struct Counts {
    pub rows: usize,
    pub lines: u64,
    pub comments: u64,
    /// Rows that start like a comment and were read as data.
    pub marked: u64,
}

/// What one thread made of its text. Rows and lines are counted from the start of that text.
#[derive(Default)]
struct Piece<'a> {
    cells: Vec<Vec<Cell<'a>>>,
    block: Block,
    counts: Counts,
    jumps: Vec<(usize, u64)>,
    /// Less than all of the text, if it ends inside a quoted cell.
    bytes: usize,
}

/// Reads one table, a block of text at a time.
#[derive(Debug)]
pub struct Scanner {
    schema: Schema,
    pub dictionaries: Vec<Dictionary>,
    pub counts: Counts,
    /// Rows with their lines. Each other row is on the line after the row before it.
    jumps: Vec<(usize, u64)>,
    unread: Vec<u8>,
    /// The length of `unread` at which to try it again. Doubling it keeps the time linear where a
    /// quote is never closed.
    retry_at: usize,
}

impl Scanner {
    /// A scanner for text that comes after `lines_before` lines of its file.
    pub fn new(schema: Schema, lines_before: u32) -> Result<Self> {
        schema.dialect.check()?;
        Ok(Self {
            dictionaries: schema.groups.iter().map(|_| Dictionary::default()).collect(),
            counts: Counts { lines: lines_before.into(), ..Counts::default() },
            jumps: Vec::new(),
            unread: Vec::new(),
            retry_at: 0,
            schema,
        })
    }

    /// The line, counted from 1, on which a row starts.
    pub fn line_of(&self, row: usize) -> Result<u64> {
        ensure(row < self.counts.rows, "there is no such row")?;
        let (known, line) = self.jumps[self.jumps.partition_point(|jump| jump.0 <= row) - 1];
        Ok(line + (row - known) as u64 + 1)
    }

    /// Reads the rows that `more` completes. No text means that the file has ended.
    pub fn feed(&mut self, more: &str, job: &Job) -> Result<Block> {
        let mut text = std::mem::take(&mut self.unread);
        text.extend(if more.is_empty() { b"\n" } else { more.as_bytes() });
        let mut block = Block::default();
        block.codes.resize(self.dictionaries.len(), Vec::new());
        if text.len() < self.retry_at.min(LONGEST_ROW) && !more.is_empty() {
            self.unread = text;
            return Ok(block);
        }
        let whole_lines = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let read = self.read(&text[..whole_lines], &mut block, job)?;
        text.drain(..read);
        if text.len() > LONGEST_ROW || (more.is_empty() && !text.is_empty()) {
            let cause = match read < whole_lines {
                true => "a quote opens here and is never closed",
                false => "the line is longer than 256 MiB",
            };
            return Err(Error::Line(self.counts.lines + 1, cause.to_owned()));
        }
        (self.retry_at, self.unread) = (2 * text.len(), text);
        Ok(block)
    }

    /// Reads whole rows into `block`, and returns the bytes that they take.
    ///
    /// Pieces are cut at line ends, on the guess that none is inside quotes. After a wrong guess
    /// the later pieces are thrown away and cut again.
    fn read(&mut self, text: &[u8], block: &mut Block, job: &Job) -> Result<usize> {
        let (mut done, mut size) = (0, PIECE);
        while done < text.len() {
            job.check()?;
            let mut rest = &text[done..];
            let cut = std::iter::from_fn(|| {
                let least = size.min(rest.len().checked_sub(1)?);
                rest.split_off(..least + first_line(&rest[least..]).len())
            });
            let parts: Vec<_> = cut.take(4 * rayon::current_num_threads() - 3).collect();
            let pieces: Vec<_> = parts.par_iter().map(|part| self.parse(part)).collect();
            for (part, piece) in parts.iter().zip(pieces) {
                let piece = piece.map_err(|error| match error {
                    Error::Line(line, cause) => Error::Line(self.counts.lines + line, cause),
                    other => other,
                })?;
                let (bytes, is_last) = (piece.bytes, done + part.len() == text.len());
                self.absorb(piece, block)?;
                done += bytes;
                size = if bytes == 0 { 2 * part.len() } else { PIECE };
                match (bytes < part.len(), is_last) {
                    (true, true) => return Ok(done),
                    (true, false) => break,
                    _ => {}
                }
            }
        }
        Ok(done)
    }

    fn absorb(&mut self, mut piece: Piece, block: &mut Block) -> Result<()> {
        for (group, dictionary) in self.dictionaries.iter_mut().enumerate() {
            dictionary.add_absent(&piece.cells[group], &mut piece.block.codes[group])?;
            block.codes[group].append(&mut piece.block.codes[group]);
        }
        block.numbers.append(&mut piece.block.numbers);
        block.widths.append(&mut piece.block.widths);
        let counts = &mut self.counts;
        self.jumps
            .extend(piece.jumps.iter().map(|(row, line)| (counts.rows + row, counts.lines + line)));
        counts.rows += piece.counts.rows;
        counts.lines += piece.counts.lines;
        counts.comments += piece.counts.comments;
        counts.marked += piece.counts.marked;
        Ok(())
    }

    fn parse<'a>(&self, text: &'a [u8]) -> Result<Piece<'a>> {
        let (schema, mut piece, mut row) = (&self.schema, Piece::default(), Vec::new());
        piece.cells.resize_with(schema.groups.len(), || Vec::with_capacity(PIECE / 6));
        let mut expected_line = None;
        while let rest @ [_, ..] = &text[piece.bytes..] {
            let line = piece.counts.lines;
            let marked = schema.comments != Some(false) && starts_like_comment(rest);
            if marked && schema.is_comment(first_line(rest)) {
                piece.counts.comments += 1;
                piece.pass(Extent { bytes: first_line(rest).len(), lines: 1 });
                continue;
            }
            match schema.dialect.row(rest, &mut row) {
                Ok(extent) if extent.lines > 1 && schema.swallows_rows(&rest[..extent.bytes]) => {
                    let cause = format!(
                        "a quote opens here and closes {} lines on, and each of those lines could be a row",
                        extent.lines - 1
                    );
                    return Err(Error::Line(line + 1, cause));
                }
                Ok(extent) => piece.pass(extent),
                Err(BadQuote::Unclosed) => break,
                Err(BadQuote::TextAfter) => {
                    let cause = "text follows a closing quote; inside quotes, write a quote twice";
                    return Err(Error::Line(line + 1, cause.to_owned()));
                }
            }
            if row.iter().all(|cell| cell.is_empty()) {
                continue;
            }
            schema
                .take_numbers(&row, &mut piece.block.numbers)
                .map_err(|cause| Error::Line(line + 1, cause))?;
            for (columns, cells) in schema.groups.iter().zip(&mut piece.cells) {
                if columns.is_empty() {
                    piece.block.widths.push(row.len() as u32);
                    cells.extend_from_slice(&row);
                }
                for &column in columns {
                    cells.push(row.get(column).cloned().unwrap_or_default());
                }
            }
            if expected_line != Some(line) {
                piece.jumps.push((piece.counts.rows, line));
            }
            expected_line = Some(line + 1);
            piece.counts.rows += 1;
            piece.counts.marked += u64::from(marked);
        }
        let groups = self.dictionaries.iter().zip(&piece.cells);
        piece.block.codes = groups.map(|(dictionary, cells)| dictionary.find(cells)).collect();
        Ok(piece)
    }
}

impl Piece<'_> {
    #[inline(always)]
    fn pass(&mut self, extent: Extent) {
        self.bytes += extent.bytes;
        self.counts.lines += extent.lines;
    }
}

#[inline(always)]
fn starts_like_comment(text: &[u8]) -> bool {
    matches!(text.iter().find(|&&byte| byte != b' '), Some(b'#' | b'%'))
}

impl Schema {
    /// Whether a line that starts like a comment is one. A mark and a space start one, too,
    /// where spaces separate cells or where a row of any width would fit.
    fn is_comment(&self, line: &[u8]) -> bool {
        let mut row = Vec::new();
        self.comments == Some(true)
            || (self.widths.0 <= 1 && line.get(1) == Some(&b' '))
            || self.dialect.row(line, &mut row).is_err()
            || (self.dialect.delimiter == b' ' && row[0].iter().all(|byte| b"#%".contains(byte)))
            || self.take_numbers(&row, &mut Vec::new()).is_err()
    }

    /// Whether each line of a row would fit the table if its quotes were ordinary characters.
    #[cold]
    fn swallows_rows(&self, text: &[u8]) -> bool {
        let rows = Dialect { escape: None, ..self.dialect }.rows(text, usize::MAX);
        let widths = self.widths.0.max(2)..=self.widths.1;
        let fits = |cells: &[Cell]| widths.contains(&cells.len()) || cells.concat().is_empty();
        !self.trusts_quotes && rows.iter().all(|(_, cells)| fits(cells))
    }

    /// Appends the numbers of a row, or says why it does not fit the table.
    #[inline(always)]
    fn take_numbers(&self, row: &[Cell], out: &mut Vec<f64>) -> std::result::Result<(), String> {
        let (fewest, most) = self.widths;
        if row.len() < fewest || row.iter().skip(most).any(|cell| !cell.is_empty()) {
            let expected = row.len().max(fewest).min(most);
            return Err(format!(
                "the table has {expected} columns, and this row has {}",
                row.len()
            ));
        }
        for &column in &self.numbers {
            let cell = row.get(column).and_then(|cell| str::from_utf8(cell).ok()).unwrap_or("");
            match numbers::parse(cell, self.decimal) {
                Some(number) => out.push(number),
                None if self.allows_missing && matches!(cell, "" | "NA" | "N/A" | "null") => {
                    out.push(f64::NAN);
                }
                None if cell.is_empty() => {
                    return Err(format!("the {} is empty", self.number_name));
                }
                None => {
                    return Err(format!("the {} '{cell:.60}' is not a number", self.number_name));
                }
            }
        }
        Ok(())
    }
}
