//! Numbers from text, and rows of floats to text.

use rayon::prelude::*;

use crate::dense::Table;
use crate::error::ensure;
use crate::{Job, Result};

/// The number in `cell`. Thousands may be grouped only when the `decimal` mark is known.
#[inline(always)]
pub fn parse(cell: &str, decimal: Option<char>) -> Option<f64> {
    match decimal {
        None => cell.parse().ok(),
        Some('.') => cell.parse().ok().or_else(|| parse_grouped(cell, '.')),
        Some(mark) => parse_grouped(cell, mark),
    }
}

fn parse_grouped(cell: &str, decimal: char) -> Option<f64> {
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
    let groups: Vec<_> = whole.split([',', '.', ' ', '\u{a0}', '\u{202f}']).collect();
    let lead = groups[0].trim_start_matches(['-', '+']);
    let in_threes = (1..=3).contains(&lead.len())
        && !lead.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let point = if fraction.is_empty() { "" } else { "." };
    (groups.len() == 1 || in_threes).then(|| (groups.concat() + point + fraction).parse().ok())?
}

/// One line for each row: its prefix, then the shortest text that reads back as each float.
pub fn format_rows(
    prefixes: &[impl AsRef<[u8]> + Sync],
    table: Table,
    delimiter: u8,
    job: &Job,
) -> Result<Vec<Vec<u8>>> {
    ensure(prefixes.len() == table.rows(), "each row needs one prefix")?;
    const ROWS: usize = 64;
    let format = |(piece, prefixes): (usize, &[_])| {
        job.check()?;
        let (mut text, mut digits) = (Vec::new(), zmij::Buffer::new());
        for (row, prefix) in (piece * ROWS..).zip(prefixes) {
            text.extend(AsRef::<[u8]>::as_ref(prefix));
            for &value in table.row(row) {
                text.extend(digits.format(value).as_bytes());
                text.push(delimiter);
            }
            text.pop();
            text.push(b'\n');
        }
        Ok(text)
    };
    prefixes.par_chunks(ROWS).enumerate().map(format).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_need_a_known_mark_and_three_digits() {
        assert_eq!(parse("1,234", None), None);
        assert_eq!(parse("1,234.5", Some('.')), Some(1234.5));
        assert_eq!(parse("1.234,5", Some(',')), Some(1234.5));
        assert_eq!(parse("1,5E+03", Some(',')), Some(1500.0));
        for bad in ["1.5", "0.234", "1,2,3", ""] {
            assert_eq!(parse(bad, Some(',')), None);
        }
    }
}
