//! Data goes to stdout, and everything else to stderr.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use super::args::{Global, ReportArgs};
use crate::engine::{Conclusion, Exit};
use crate::host::replace::{self, Access};
use crate::host::{Host, real_path};
use crate::model::{Error, Report, Result};
use crate::report::table::Tone;
use crate::report::{self, Format, terminal};

/// A reader that has gone, as `head` does, ends the output quietly.
pub fn print(text: &str) -> Result<()> {
    if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
        // Left to the stream, each line would be a write of its own.
        return print_raw(anstream::adapter::strip_str(text).to_string().as_bytes());
    }
    super::progress::end();
    quietly(anstream::stdout().lock().write_all(text.as_bytes()))
}

/// For text with no colour, which need not be searched for any.
pub fn print_raw(bytes: &[u8]) -> Result<()> {
    super::progress::end();
    quietly(std::io::stdout().lock().write_all(bytes))
}

/// For a command that goes on printing. False once the reader has gone.
pub fn print_while_read(text: &str) -> Result<bool> {
    super::progress::end();
    let written = anstream::stdout().lock().write_all(text.as_bytes());
    let is_read = written.is_ok();
    quietly(written).map(|()| is_read)
}

fn quietly(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn tell(text: &str) {
    super::progress::end();
    anstream::stderr().lock().write_all(text.as_bytes()).ok();
}

/// Asks on stderr, and returns the line that is typed.
pub fn ask(question: &str) -> Result<String> {
    tell(&format!("{} ", Tone::Plain.paint(question)));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

impl Global {
    /// Prints the JSON or the text, whichever was asked for.
    pub fn show(&self, json: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<Exit> {
        if self.json { print_raw(report::json(json).as_bytes()) } else { print(&text()) }.map(|()| Exit::Compliant)
    }

    pub fn conclude(&self, conclusion: &Conclusion) -> Result<Exit> {
        let is_dry_run = self.dry_run && conclusion.report.changes.is_some();
        let text = || terminal::render(&self.aimed_report(&conclusion.report), is_dry_run);
        self.show(&conclusion.report, text).map(|_| conclusion.exit)
    }

    /// Adds this run's `--config` and `--project` to the commands that a text suggests, which would else work on other files.
    pub fn aimed(&self, text: &str) -> String {
        let flag = |(name, path): (&str, &Option<PathBuf>)| {
            Some(format!(" {name} {}", shlex::try_quote(&path.as_ref()?.to_string_lossy()).ok()?))
        };
        let flags: String =
            [("--config", &self.config), ("--project", &self.project)].into_iter().filter_map(flag).collect();
        let aim = |quoted: &str| {
            let is_aimed = ["--config", "--project"].iter().any(|flag| quoted.contains(flag));
            let is_command =
                quoted.starts_with("trueup ") && !matches!(quoted.split(' ').nth(1), Some("undo" | "log" | "apply"));
            if is_command && !is_aimed { format!("{quoted}{flags}") } else { quoted.to_owned() }
        };
        let parts =
            text.split('`').enumerate().map(|(index, part)| if index % 2 == 1 { aim(part) } else { part.to_owned() });
        parts.collect::<Vec<_>>().join("`")
    }

    fn aimed_report<'a>(&self, report: &'a Report) -> Cow<'a, Report> {
        if self.config.is_none() && self.project.is_none() {
            return Cow::Borrowed(report);
        }
        let mut report = report.clone();
        let hints = report.findings.iter_mut().map(|finding| &mut finding.hint);
        hints.chain(&mut report.next_steps).for_each(|text| *text = self.aimed(text));
        Cow::Owned(report)
    }

    /// Runs a use case and delivers its report. A report that could not be written is refused before anything is done.
    pub fn reporting(&self, host: &Host, args: &ReportArgs, run: impl FnOnce() -> Result<Conclusion>) -> Result<Exit> {
        let resolve = |file: &PathBuf| Ok((Format::of_path(file)?, real_path(&host.absolute(file))));
        let files = args.files.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        files.iter().try_for_each(|(format, path)| replace::check_output_place(path, "report", format.marks()))?;
        let conclusion = run()?.failing_on(args.fail_on.into());
        let exit = self.conclude(&conclusion)?;
        for (format, path) in &files {
            let written = path.parent().map_or(Ok(()), fs_err::create_dir_all);
            let written = written
                .and_then(|()| replace::write(path, &[format.render(&conclusion.report).as_bytes()], Access::Umask));
            written.map_err(|error| Error::new(format!("the report cannot be written: {error}")).in_file(path))?;
            tell(&format!("{}\n", Tone::Quiet.paint(&format!("Wrote {}", host.shown(path)))));
        }
        if let Some(summary) = host.var("GITHUB_STEP_SUMMARY").filter(|_| !files.is_empty()) {
            let mut summary = fs_err::OpenOptions::new().append(true).create(true).open(summary)?;
            summary.write_all(Format::Markdown.render(&conclusion.report).as_bytes())?;
        }
        Ok(exit)
    }
}
