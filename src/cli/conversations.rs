//! `skills loaded`, `skills failures`, `skills conversations` and `statusline`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::args::Global;
use super::output;
use crate::engine::{Available, Engine, Exit, Loaded};
use crate::model::text::shortened;
use crate::model::{Error, Result};
use crate::report::table::{Cell, Table, Tone, or_else};
use crate::report::terminal;
use crate::sessions::transcript::{Attempts, Conversation, Follower, LoadedSkill, State};

const PAUSE: Duration = Duration::from_millis(500);
/// Looking for a newer conversation costs more than looking at this one, so it is done once in this many rounds.
const ROUNDS_PER_SEARCH: usize = 4;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ConversationCommand {
    /// Show which skills are in a conversation's context: loaded, truncated or pruned
    #[command(after_help = "Examples:\n  trueup skills loaded\n  trueup skills loaded 77777777 --available")]
    Loaded {
        /// An id, the start of one, or a transcript's path [default: the newest conversation in this folder]
        session: Option<String>,
        /// Print it again whenever it changes; with --json, one line each time
        #[arg(long, short)]
        follow: bool,
        /// Also list the client's other skills, by category
        #[arg(long)]
        available: bool,
    },
    /// List each skill that a conversation asked for, and why any failed to load
    #[command(after_help = "Example:\n  trueup skills failures 77777777")]
    Failures {
        /// An id, the start of one, or a transcript's path [default: the newest conversation in this folder]
        session: Option<String>,
    },
    /// List the newest conversations, with the ids that `loaded` and `failures` take
    #[command(after_help = "Example:\n  trueup skills conversations --here")]
    Conversations {
        /// Only those in this folder
        #[arg(long)]
        here: bool,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
}

#[derive(Args)]
pub struct StatuslineArgs {
    #[command(subcommand)]
    pub command: Option<StatuslineCommand>,
    /// Take the newest conversation in this folder, and read nothing from stdin
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum StatuslineCommand {
    /// Make it Claude Code's status line, unless there is one; `--client hermes` installs the desktop plugin
    #[command(
        after_help = "Examples:\n  trueup statusline install --dry-run\n  trueup statusline install --client hermes"
    )]
    Install,
    /// Remove what `install` has set up
    #[command(after_help = "Example:\n  trueup statusline uninstall")]
    Uninstall,
}

pub fn run(engine: &Engine, global: &Global, command: ConversationCommand) -> Result<Exit> {
    match command {
        ConversationCommand::Loaded { session, follow: true, available } => {
            follow(engine, global, session.as_deref(), available)
        }
        ConversationCommand::Loaded { session, available, .. } => {
            let loaded = engine.skills_loaded(session.as_deref(), available)?;
            global.show(&loaded, || loaded_text(engine, &loaded))
        }
        ConversationCommand::Failures { session } => {
            let attempts = engine.skill_failures(session.as_deref())?;
            global.show(&attempts, || attempts_text(engine, &attempts))
        }
        ConversationCommand::Conversations { here, limit } => {
            let all =
                engine.conversations((here || global.project.is_some()).then(|| engine.working_folder()), limit)?;
            let row = |one: &Conversation| {
                let folder = one.folder.as_deref().map(|folder| engine.host.shown(folder)).unwrap_or_default();
                [one.id.clone(), one.client.clone(), minute(one.updated_at), folder].map(Cell::plain).into()
            };
            let table = || Table::new(&["Id", "Client", "Updated (UTC)", "Folder"], all.iter().map(row));
            global.show(&json!({"conversations": all}), || or_else(&table(), "There is no conversation."))
        }
    }
}

pub(super) fn minute(time: Option<Timestamp>) -> String {
    time.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default()
}

fn follow(engine: &Engine, global: &Global, named: Option<&str>, with_available: bool) -> Result<Exit> {
    let (mut session, mut follower, mut shown) = (engine.conversation(named)?, Follower::default(), None);
    for round in 1.. {
        let loaded = engine.follow_skills(&mut follower, session.clone(), false)?;
        let state = Some((loaded.session.id, loaded.skills, loaded.notes));
        if state != shown {
            let loaded = engine.follow_skills(&mut follower, session.clone(), with_available)?;
            let text = match (global.json, std::io::stdout().is_terminal()) {
                (true, _) => format!("{}\n", json!(loaded)),
                (false, true) => format!("\x1b[H\x1b[2J{}", loaded_text(engine, &loaded)),
                (false, false) => format!("{}\n", loaded_text(engine, &loaded)),
            };
            if !output::print_while_read(&text)? {
                break;
            }
            shown = state;
        }
        std::thread::sleep(PAUSE);
        // After `/clear`, the newest conversation is another.
        if named.is_none() && round % ROUNDS_PER_SEARCH == 0 {
            session = engine.conversation(None).unwrap_or(session);
        }
    }
    Ok(Exit::Compliant)
}

fn heading(engine: &Engine, session: &Conversation) -> String {
    let place = session.folder.as_deref().map(|folder| format!(" in {}", engine.host.shown(folder)));
    Tone::Quiet.line(&format!("{} {}{}", session.client, session.id, place.unwrap_or_default()))
}

fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| Tone::Quiet.line(&format!("note: {note}"))).collect()
}

fn loaded_text(engine: &Engine, loaded: &Loaded) -> String {
    let row = |skill: &LoadedSkill| {
        let (mark, tone) = match skill.state {
            State::Loaded => ('●', Tone::Good),
            State::Truncated => ('◐', Tone::Warn),
            State::Pruned => ('○', Tone::Quiet),
        };
        let via = format!("{}{}", skill.via, if skill.setup_needed { ", setup needed" } else { "" });
        vec![Cell::plain(&skill.name), Cell::new(format!("{mark} {}", skill.state), tone), Cell::new(via, Tone::Quiet)]
    };
    let skills = Table::new(&["Skill", "State", "Via"], loaded.skills.iter().map(row)).to_terminal();
    let available = loaded.available.as_deref().map(|all| format!("\n{}", available_text(all))).unwrap_or_default();
    let summary = Tone::Heading.paint(&loaded.summary);
    format!("{}{skills}{summary}\n{}{available}", heading(engine, &loaded.session), notes(&loaded.notes))
}

fn available_text(all: &[Available]) -> String {
    let groups = all.chunk_by(|a, b| a.category == b.category);
    let rows = groups.flat_map(|group| group.iter().enumerate()).map(|(index, skill)| {
        let description = shortened(skill.description.lines().next().unwrap_or_default(), 70);
        let category = if index == 0 { skill.category.as_str() } else { "" };
        vec![Cell::plain(category), Cell::plain(&skill.name), Cell::new(description, Tone::Quiet)]
    });
    or_else(&Table::new(&["Category", "Available", "Description"], rows), "No other skill is available.")
}

fn attempts_text(engine: &Engine, attempts: &Attempts) -> String {
    let loads = attempts.loads.iter().map(|load| {
        let remark = load.remark.map(|remark| remark.to_string()).unwrap_or_default();
        (load.line, load.skill.as_str(), load.via, Cell::new("✓ loaded", Tone::Good), remark)
    });
    let failures = attempts.failures.iter().map(|failure| {
        let outcome = Cell::new(format!("✗ {}", failure.reason), Tone::Bad);
        (
            failure.line,
            failure.skill.as_deref().unwrap_or("(no name)"),
            failure.via,
            outcome,
            shortened(&failure.message, 80),
        )
    });
    let mut all: Vec<_> = loads.chain(failures).collect();
    all.sort_by_key(|(line, ..)| *line);
    let rows = all.into_iter().map(|(line, skill, via, outcome, detail)| {
        vec![
            Cell::plain(line.to_string()),
            Cell::plain(skill),
            Cell::plain(via.to_string()),
            outcome,
            Cell::new(detail, Tone::Quiet),
        ]
    });
    let table = or_else(&Table::new(&["Line", "Skill", "Via", "Outcome", "Detail"], rows), "No skill was asked for.");
    let file = Tone::Quiet.paint(&engine.host.shown(&attempts.session.path));
    format!("{}{file}\n{table}{}", heading(engine, &attempts.session), notes(&attempts.notes))
}

pub fn statusline(engine: &Engine, global: &Global, args: &StatuslineArgs) -> Result<Exit> {
    match args.command {
        Some(StatuslineCommand::Install) => return global.conclude(&engine.install_chip(global.dry_run)?),
        Some(StatuslineCommand::Uninstall) => return global.conclude(&engine.uninstall_chip(global.dry_run)?),
        None => {}
    }
    let line = || {
        let input = if args.dir.is_some() || std::io::stdin().is_terminal() { Value::Null } else { status_input()? };
        let path = |key: &str| input[key].as_str().map(PathBuf::from);
        engine.status_line(path("transcript_path").as_deref(), args.dir.clone().or(path("cwd")).as_deref())
    };
    // A client shows nothing of a command that fails.
    let line = line().unwrap_or_else(|error| {
        output::tell(&terminal::error(&error));
        Some("Skills: unknown".to_owned())
    });
    global.show(&json!({"summary": line}), || line.iter().map(|line| format!("{line}\n")).collect())
}

/// The first JSON value on stdin, without waiting for its end.
fn status_input() -> Result<Value> {
    let first = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter().next();
    first.unwrap_or(Ok(Value::Null)).map_err(|error| {
        Error::new(format!("stdin is not JSON: {error}")).hint("give it the status line's input, or use `--dir DIR`")
    })
}
