//! `harnesses` and `scripts`.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;

use super::args::Global;
use super::run::{ModeArgs, start};
use crate::config::{Choice, Script};
use crate::engine::{Engine, Exit, HarnessListing, NewHarness};
use crate::host::files;
use crate::model::launch::Mode;
use crate::model::{Error, Result, limits};
use crate::report::launch::command_line;
use crate::report::table::{Cell, Table, or_else, yes_or_dash};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum HarnessesCommand {
    /// List your own harnesses, and the built-in ones that are installed
    #[command(after_help = "Example:\n  trueup harnesses list --all")]
    List {
        /// Also the built-in ones that are not installed
        #[arg(long)]
        all: bool,
    },
    /// Add a harness to the config; with --client, it is taken to load that client's settings
    #[command(
        after_help = "Examples:\n  trueup harnesses add mine -- /opt/bin/agent -p '{prompt}'\n  trueup harnesses add other --acp -- /opt/bin/agent acp"
    )]
    Add {
        name: String,
        /// The program and its arguments, one of which holds {prompt}
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
        /// The command line that reopens the conversation {session}
        #[arg(long, value_name = "LINE")]
        resume: Option<String>,
        /// The command line to use on a terminal
        #[arg(long, value_name = "LINE")]
        interactive: Option<String>,
        /// The command starts an ACP agent
        #[arg(long)]
        acp: bool,
        /// Replace a harness of this name
        #[arg(long)]
        force: bool,
    },
    /// Remove one of your own harnesses
    #[command(after_help = "Example:\n  trueup harnesses remove mine")]
    Remove { name: String },
    /// Show or set the harness, agent and mode that `run` uses
    #[command(
        after_help = "Examples:\n  trueup harnesses defaults --harness codex\n  trueup harnesses defaults --skill digest --mode headless"
    )]
    Defaults {
        /// For this skill or command alone
        #[arg(long, value_name = "NAME")]
        skill: Option<String>,
        #[arg(long, value_name = "NAME")]
        harness: Option<String>,
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[arg(long, value_enum)]
        mode: Option<Mode>,
        /// The preferred terminal, or auto
        #[arg(long, value_name = "NAME", conflicts_with = "skill")]
        terminal: Option<String>,
        /// First forget the harness, agent and mode that are set
        #[arg(long)]
        clear: bool,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ScriptsCommand {
    /// List the scripts in the config
    #[command(after_help = "Example:\n  trueup scripts list")]
    List,
    /// Keep a script in the config
    #[command(
        after_help = "Examples:\n  trueup scripts add update --headless --body 'npm update -g'\n  trueup scripts add digest digest.sh"
    )]
    Add {
        name: String,
        /// The file to take the script from [default: stdin]
        #[arg(conflicts_with = "body")]
        file: Option<PathBuf>,
        /// The script itself
        #[arg(long, value_name = "TEXT")]
        body: Option<String>,
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        description: String,
        #[command(flatten)]
        mode: ModeArgs,
        /// Replace a script of this name
        #[arg(long)]
        force: bool,
    },
    /// Run a script, in its own mode unless another is given
    #[command(after_help = "Example:\n  trueup scripts run update --foreground -- --verbose")]
    Run {
        name: String,
        /// The script's arguments
        args: Vec<String>,
        #[command(flatten)]
        mode: ModeArgs,
    },
    /// Remove a script from the config
    #[command(after_help = "Example:\n  trueup scripts remove update")]
    Remove { name: String },
}

fn words(line: &str) -> Result<Vec<String>> {
    shlex::split(line).ok_or_else(|| Error::new("a command line has a quote that is not closed").hint("close it"))
}

pub fn harnesses(engine: &Engine, global: &Global, command: HarnessesCommand) -> Result<Exit> {
    match command {
        HarnessesCommand::List { all } => list(engine, global, all),
        HarnessesCommand::Add { name, command, resume, interactive, acp, force } => {
            let new = NewHarness {
                // One word with a space and the prompt in it is a whole command line.
                command: match command.as_slice() {
                    [line] if line.contains(' ') && engine.host.which(line).is_none() => words(line)?,
                    _ => command,
                },
                interactive: interactive.as_deref().map(words).transpose()?,
                resume: resume.as_deref().map(words).transpose()?,
                client: global.clients.first().cloned(),
                replaces: force,
                name,
                acp,
            };
            global.conclude(&engine.add_harness(&new, global.dry_run)?)
        }
        HarnessesCommand::Remove { name } => global.conclude(&engine.remove_harness(&name, global.dry_run)?),
        HarnessesCommand::Defaults { skill, harness, agent, mode, terminal, clear } => {
            let (defaults, given) = (engine.run_defaults(), Choice { harness, agent, mode });
            let settings = &defaults.settings;
            if given == Choice::default() && terminal.is_none() && !clear {
                return global.show(&defaults, || crate::report::launch::defaults(&defaults));
            }
            let old = skill.as_ref().map_or(Some(settings.general()), |skill| settings.skills.get(skill).cloned());
            let choice = given.over(old.filter(|_| !clear).unwrap_or_default());
            global.conclude(&engine.set_run_defaults(skill.as_deref(), &choice, terminal.as_deref(), global.dry_run)?)
        }
    }
}

fn list(engine: &Engine, global: &Global, all: bool) -> Result<Exit> {
    let harnesses = engine.harnesses(all);
    let row = |harness: &HarnessListing| {
        let command = harness.command.iter().filter(|word| *word != crate::registry::Harness::OPTIONS);
        vec![
            Cell::plain(format!("{}{}", harness.name, if harness.default { " (default)" } else { "" })),
            Cell::plain(if harness.built_in { "built in" } else { "config" }),
            yes_or_dash(harness.installed),
            yes_or_dash(harness.resumes),
            Cell::plain(command_line(command)),
        ]
    };
    let table = Table::new(&["Harness", "From", "Installed", "Resumes", "Command"], harnesses.iter().map(row));
    let none = "No harness is installed. `--all` lists the built-in ones, and `trueup harnesses add` adds your own.";
    global.show(&json!({"harnesses": harnesses}), || or_else(&table, none))
}

pub fn scripts(engine: &Engine, global: &Global, command: ScriptsCommand) -> Result<Exit> {
    match command {
        ScriptsCommand::List => {
            let scripts = engine.scripts();
            let cells = |(name, script): (&String, &Script)| {
                [name.clone(), script.mode.to_string(), script.description.clone()]
            };
            let entry = |[name, mode, description]: [String; 3]| json!({"name": name, "mode": mode, "description": description});
            let table = Table::new(
                &["Script", "Mode", "Description"],
                scripts.iter().map(|own| cells(own).map(Cell::plain).into()),
            );
            let listed: Vec<_> = scripts.iter().map(cells).map(entry).collect();
            global.show(&json!({"scripts": listed}), || {
                or_else(&table, "There is no script yet. `trueup scripts add` keeps one.")
            })
        }
        ScriptsCommand::Add { name, file, body, description, mode, force } => {
            let body = body.map_or_else(|| read_script(engine, file), Ok)?;
            let script = Script { description, mode: mode.mode().unwrap_or_default(), body };
            global.conclude(&engine.add_script(&name, &script, force, global.dry_run)?)
        }
        ScriptsCommand::Run { name, args, mode } => {
            start(engine, global, engine.prepare_script(&name, &args, mode.mode())?)
        }
        ScriptsCommand::Remove { name } => global.conclude(&engine.remove_script(&name, global.dry_run)?),
    }
}

fn read_script(engine: &Engine, file: Option<PathBuf>) -> Result<String> {
    let hint = "name a file, pipe the script in, or give it with `--body`";
    if let Some(file) = file.filter(|file| file.as_os_str() != "-") {
        let path = engine.host.absolute(file);
        let missing = || Error::new("there is no such file").hint(hint).in_file(&path);
        return Ok(files::read_text(&path, limits::OWN_FILE)?.ok_or_else(missing)?.0);
    }
    if std::io::stdin().is_terminal() {
        return Err(Error::new("no script was given").hint(hint));
    }
    let mut body = String::new();
    if std::io::stdin().take(limits::OWN_FILE).read_to_string(&mut body)? as u64 == limits::OWN_FILE {
        return Err(Error::new("the script is larger than the limit of 16 MiB").hint("make it smaller"));
    }
    Ok(body)
}
