//! A table whose cells have a tone, and its drawing on a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::Severity;
use crate::model::text::inert;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
    Quiet,
    Heading,
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Bad,
            Severity::Warning => Self::Warn,
            Severity::Note => Self::Quiet,
        }
    }
}

impl Tone {
    pub fn of_diff_line(line: &str) -> Self {
        match line.chars().next() {
            _ if line.starts_with("--- ") || line.starts_with("+++ ") || line.starts_with("@@") => Self::Quiet,
            Some('+') => Self::Good,
            Some('-') => Self::Bad,
            _ => Self::Plain,
        }
    }

    /// As [`Self::paint`], with a line end.
    pub fn line(self, text: &str) -> String {
        self.paint(text) + "\n"
    }

    /// One line of text in this tone's colour, with anything that could steer a terminal spelled out.
    pub fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warn => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Quiet => Style::new().dimmed(),
            Self::Heading => Style::new().bold(),
        };
        format!("{style}{}{style:#}", inert(text))
    }
}

#[derive(Debug, Clone)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

impl Cell {
    pub fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::new(text, Tone::Plain)
    }
}

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<S: AsRef<str>>(header: &[S], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { header: header.iter().map(|name| name.as_ref().to_owned()).collect(), rows: rows.into_iter().collect() }
    }

    /// Takes out the columns in which every cell has this text, and returns their names.
    pub fn drop_columns_of(&mut self, text: &str) -> Vec<String> {
        let mut dropped = Vec::new();
        for column in (0..self.header.len()).rev() {
            if !self.rows.is_empty() && self.rows.iter().all(|row| row[column].text == text) {
                dropped.insert(0, self.header.remove(column));
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        dropped
    }

    /// Aligned columns, or nothing if there are no rows.
    pub fn to_terminal(&self) -> String {
        let header: Vec<Cell> = self.header.iter().map(|name| Cell::new(name, Tone::Heading)).collect();
        let lines = || std::iter::once(&header).chain(&self.rows).filter(|_| !self.rows.is_empty());
        let width = |cell: &Cell| inert(&cell.text).width();
        let widths: Vec<usize> =
            (0..header.len()).map(|column| lines().map(|line| width(&line[column])).max().unwrap_or(0)).collect();
        let draw = |line: &Vec<Cell>| {
            let cells = line
                .iter()
                .zip(&widths)
                .map(|(cell, widest)| cell.tone.paint(&cell.text) + &" ".repeat(widest + 2 - width(cell)));
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        lines().map(draw).collect()
    }
}

pub fn yes_or_dash(holds: bool) -> Cell {
    if holds { Cell::new("✓ yes", Tone::Good) } else { Cell::new("–", Tone::Quiet) }
}

/// The table, or a sentence if it has no rows.
pub fn or_else(table: &Table, sentence: &str) -> String {
    if table.rows.is_empty() { format!("{sentence}\n") } else { table.to_terminal() }
}
