//! The `skills` commands.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::args::{Global, ReportArgs};
use super::output;
use crate::audit::states::SkillState;
use crate::config::{Config, PROJECT_FILE};
use crate::engine::{Engine, Exit, Tagging};
use crate::host::Host;
use crate::model::Result;
use crate::model::text::{counted, inert, some_of};
use crate::report::table::{Cell, Table, Tone, or_else};
use crate::report::terminal;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SkillsCommand {
    /// Show which client really loads which skill
    #[command(after_help = "Example:\n  trueup skills states --client codex")]
    States,
    /// Switch a skill of the repo on, for all clients or those that --client names
    #[command(after_help = "Example:\n  trueup skills enable tea --client codex")]
    Enable { skill: String },
    /// Switch a skill of the repo off, likewise
    #[command(after_help = "Example:\n  trueup skills disable tea --client codex --dry-run")]
    Disable { skill: String },
    /// Check skills against the specification and against what each client does
    #[command(after_help = "Example:\n  trueup skills lint skills --report lint.sarif")]
    Lint {
        /// Default: the config's repo, else the current folder
        dir: Option<PathBuf>,
        /// Mend the faults that have only one right answer
        #[arg(long)]
        fix: bool,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Move skills from the clients' folders into the repo, and link them back
    #[command(after_help = "Example:\n  trueup skills adopt tea --keep claude-code")]
    Adopt {
        /// Default: all
        skills: Vec<String>,
        /// Where copies differ, the one that the repo gets: `repo`, or a client's
        #[arg(long, value_name = "WHOSE")]
        keep: Option<String>,
    },
    /// Start a skill in the repo from an example
    #[command(after_help = "Example:\n  trueup skills new summarise")]
    New { name: String },
    /// Tag or pin a skill; with nothing to change, show its tags
    #[command(after_help = "Example:\n  trueup skills tag tea drinks daily --pin")]
    Tag(TagArgs),
    /// Save a revision of each skill that has changed
    #[command(after_help = "Example:\n  trueup skills backup")]
    Backup,
    /// List the skills that have revisions, deleted ones too
    #[command(after_help = "Example:\n  trueup skills list --client claude-code")]
    List,
    /// List a skill's revisions, newest first
    #[command(after_help = "Example:\n  trueup skills history tea")]
    History { skill: String },
    /// Print a file of a revision
    #[command(after_help = "Example:\n  trueup skills show tea --revision 3fa9 --file references/guide.md")]
    Show {
        #[command(flatten)]
        which: RevisionArgs,
        /// Default: SKILL.md
        #[arg(long)]
        file: Option<String>,
        /// Print control characters as they are
        #[arg(long)]
        raw: bool,
    },
    /// Show a skill's latest change, what one revision changed, or the way from one revision to another
    #[command(after_help = "Example:\n  trueup skills diff tea 3fa9 77c0")]
    Diff {
        skill: String,
        #[arg(value_name = "HASH", num_args = 0..=2)]
        hashes: Vec<String>,
        /// The same as a HASH; repeatable
        #[arg(long, value_name = "HASH")]
        revision: Vec<String>,
    },
    /// Bring back a revision; `trueup undo` takes that back
    #[command(after_help = "Example:\n  trueup skills restore tea --revision 3fa9")]
    Restore(RevisionArgs),
    #[command(flatten)]
    Conversation(super::conversations::ConversationCommand),
}

#[derive(Args)]
pub struct RevisionArgs {
    /// Its name, or its id from `skills list`
    skill: String,
    /// The start of a revision's hash [default: the newest]
    #[arg(long, value_name = "HASH")]
    revision: Option<String>,
}

#[derive(Args)]
pub struct TagArgs {
    skill: String,
    tags: Vec<String>,
    /// Take these tags away
    #[arg(long)]
    remove: bool,
    /// List it first
    #[arg(long, conflicts_with = "unpin")]
    pin: bool,
    #[arg(long)]
    unpin: bool,
}

pub fn run(engine: &Engine, global: &Global, command: SkillsCommand) -> Result<Exit> {
    let dry_run = global.dry_run;
    match command {
        SkillsCommand::States => states(engine, global),
        SkillsCommand::Enable { skill } => global.conclude(&engine.toggle_skill(&skill, true, dry_run)?),
        SkillsCommand::Disable { skill } => global.conclude(&engine.toggle_skill(&skill, false, dry_run)?),
        SkillsCommand::Lint { dir, fix, report } => {
            global.reporting(&engine.host, &report, || engine.lint_skills(dir.as_deref(), fix, dry_run))
        }
        SkillsCommand::Adopt { skills, keep } => adopt(engine, global, &skills, keep.as_deref()),
        SkillsCommand::New { name } => global.conclude(&engine.new_skill(&name, dry_run)?),
        SkillsCommand::Tag(args) => tag(engine, global, args),
        SkillsCommand::Conversation(command) => super::conversations::run(engine, global, command),
        SkillsCommand::Backup => backup(engine, global),
        SkillsCommand::List => list(engine, global),
        SkillsCommand::History { skill } => history(engine, global, &skill),
        SkillsCommand::Show { which, file, raw } => {
            show(global, &engine.skill_history(&which.skill)?.file(which.revision.as_deref(), file.as_deref())?, raw)
        }
        SkillsCommand::Diff { skill, hashes, revision } => {
            let diff = engine.skill_history(&skill)?.diff(&[revision, hashes].concat())?;
            global.show(&json!({"diff": diff}), || terminal::diff(&diff))
        }
        SkillsCommand::Restore(which) => {
            global.conclude(&engine.restore_skill(&which.skill, which.revision.as_deref(), dry_run)?)
        }
    }
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    warnings.into_iter().for_each(|warning| {
        output::tell(&format!("{}: {}\n", Tone::Warn.paint("warning"), Tone::Plain.paint(warning)))
    });
}

fn states(engine: &Engine, global: &Global) -> Result<Exit> {
    #[derive(serde::Serialize)]
    struct Shown<'a> {
        states: &'a crate::audit::states::SkillStates,
        findings: &'a [crate::model::Finding],
    }
    let (states, findings) = engine.skill_states()?;
    global.show(&Shown { states: &states, findings: &findings }, || {
        let row = |skill: &String| {
            let cells = states.values().map(|own| match own.get(skill) {
                Some(SkillState::Enabled) => Cell::new("✓ enabled", Tone::Good),
                Some(SkillState::Disabled) => Cell::new("✗ disabled", Tone::Warn),
                Some(SkillState::NotInRepo) => Cell::plain("+ not_in_repo"),
                None => Cell::new("–", Tone::Quiet),
            });
            std::iter::once(Cell::plain(skill)).chain(cells).collect()
        };
        let header: Vec<&str> = std::iter::once("Skill").chain(states.keys().map(String::as_str)).collect();
        let skills: BTreeSet<&String> = states.values().flat_map(|own| own.keys()).collect();
        or_else(&Table::new(&header, skills.into_iter().map(row)), "No client has a skill.")
            + &terminal::findings(findings.iter())
    })
}

/// After `init`: offers to adopt the clients' skills or, where there are none, to start an example.
pub fn offer(host: Host, global: &Global) -> Result<Exit> {
    let mut selection = global.selection();
    if let (Some(project), (_, false)) = (&global.project, Config::locate(&host, global.config.as_deref())) {
        selection.config = Some(project.join(PROJECT_FILE));
    }
    let engine = Engine::open(host, &selection)?;
    let names = engine.adoptable_skills()?;
    let (offer, command) = match names.len() {
        0 => ("No client has a skill yet. Start one from an example".to_owned(), "new summarise"),
        count => (
            format!(
                "Your clients have {} ({}). Move them into one repo and link them back",
                counted(count, "skill"),
                some_of(&names)
            ),
            "adopt",
        ),
    };
    if !std::io::stdin().is_terminal() {
        return output::print(&Tone::Plain.line(&global.aimed(&format!("{offer} with `trueup skills {command}`."))))
            .map(|()| Exit::Compliant);
    }
    match (output::ask(&format!("{offer}? [y/N]"))?.to_lowercase().starts_with('y'), names.is_empty()) {
        (false, _) => Ok(Exit::Compliant),
        (true, true) => global.conclude(&engine.new_skill("summarise", false)?),
        (true, false) => adopt(&engine, global, &[], None),
    }
}

fn adopt(engine: &Engine, global: &Global, skills: &[String], keep: Option<&str>) -> Result<Exit> {
    let (conclusion, diffs) = engine.adopt_skills(skills, keep, global.dry_run)?;
    if global.json {
        output::tell(&terminal::diff(&diffs))
    } else {
        output::print(&terminal::diff(&diffs))?
    }
    global.conclude(&conclusion)
}

fn tag(engine: &Engine, global: &Global, args: TagArgs) -> Result<Exit> {
    let pin = (args.pin || args.unpin).then_some(args.pin);
    if args.tags.is_empty() && pin.is_none() {
        let (tags, pinned) = engine.tags_of(&args.skill)?;
        return global
            .show(&json!({"tags": tags, "pinned": pinned}), || tags.iter().map(|tag| Tone::Plain.line(tag)).collect());
    }
    let (add, remove) = if args.remove { (Vec::new(), args.tags) } else { (args.tags, Vec::new()) };
    global.conclude(&engine.tag_skill(&args.skill, &Tagging { add, remove, pin }, global.dry_run)?)
}

fn backup(engine: &Engine, global: &Global) -> Result<Exit> {
    let backed_up = engine.back_up_skills(global.dry_run)?;
    warn(&backed_up.warnings);
    global.show(&backed_up, || {
        let (verb, names) = (if global.dry_run { "Would save" } else { "Saved" }, some_of(&backed_up.saved));
        let saved = if names.is_empty() {
            "None has changed.".to_owned()
        } else {
            format!("{verb} {}: {names}.", counted(backed_up.saved.len(), "revision"))
        };
        Tone::Plain.line(&format!("Found {}. {saved}", counted(backed_up.skills, "skill")))
    })
}

fn list(engine: &Engine, global: &Global) -> Result<Exit> {
    let skills = engine.archived_skills()?;
    let rows = skills.iter().map(|skill| {
        let place = if skill.deleted {
            Cell::new(format!("deleted from {}", skill.path.display()), Tone::Warn)
        } else {
            Cell::plain(skill.path.display().to_string())
        };
        vec![
            Cell::plain(&skill.name),
            Cell::new(&skill.id, Tone::Quiet),
            Cell::plain(skill.revisions.to_string()),
            Cell::plain(some_of(&skill.clients)),
            place,
        ]
    });
    let none = "No revision has been saved. `trueup skills backup` saves the first ones.";
    global.show(&json!({"skills": skills}), || {
        or_else(&Table::new(&["Skill", "Id", "Revisions", "Clients", "Where"], rows), none)
    })
}

fn history(engine: &Engine, global: &Global, skill: &str) -> Result<Exit> {
    let revisions = engine.skill_history(skill)?.revisions;
    let rows = revisions.iter().map(|revision| {
        let texts = [
            revision.hash[..12].to_owned(),
            revision.captured_at.clone(),
            revision.files.to_string(),
            revision.bytes.to_string(),
        ];
        texts
            .map(Cell::plain)
            .into_iter()
            .chain([Cell::new(if revision.partial { "partial" } else { "" }, Tone::Warn)])
            .collect()
    });
    global.show(&json!({"revisions": revisions}), || {
        Table::new(&["Revision", "Captured", "Files", "Bytes", ""], rows).to_terminal()
    })
}

fn show(global: &Global, bytes: &[u8], raw: bool) -> Result<Exit> {
    let text = String::from_utf8_lossy(bytes);
    if global.json {
        return global.show(&json!({"content": text}), String::new);
    }
    let is_binary_for_a_file = std::str::from_utf8(bytes).is_err() && !std::io::stdout().is_terminal();
    let is_layout = |c: char| matches!(c, '\n' | '\t');
    let safe = |piece: &str| {
        let words = piece.strip_suffix("\r\n").or_else(|| piece.strip_suffix(is_layout)).unwrap_or(piece);
        format!("{}{}", inert(words), &piece[words.len()..])
    };
    match raw || is_binary_for_a_file {
        true => output::print_raw(bytes),
        false => output::print_raw(text.split_inclusive(is_layout).map(safe).collect::<String>().as_bytes()),
    }
    .map(|()| Exit::Compliant)
}
