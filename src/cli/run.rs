//! `run` and `sessions`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;

use super::args::Global;
use super::output::{print, tell};
use crate::config::Choice;
use crate::engine::{Engine, Exit, Prepared, RunRequest, Started};
use crate::model::Result;
use crate::model::launch::Mode;
use crate::report::launch as view;
use crate::report::table::{Tone, or_else};

#[derive(Args)]
pub struct RunArgs {
    /// A skill or a command; skill/NAME or command/NAME where both exist
    #[arg(value_name = "SKILL")]
    name: String,
    /// The file or folder to run it on
    file: Option<PathBuf>,
    /// Text to add to the prompt
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// What runs it [default: the skill's own, else run.harness, else the first installed]
    #[arg(long, value_name = "NAME")]
    harness: Option<String>,
    /// The harness's agent; over ACP, its mode
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    mode: ModeArgs,
    /// Add skill/NAME, mcp/PROFILE, plugin/NAME or group/NAME for this run; repeatable
    #[arg(long, value_name = "ITEM", value_delimiter = ',')]
    with: Vec<String>,
    /// Leave such an item out of this run; repeatable
    #[arg(long, value_name = "ITEM", value_delimiter = ',')]
    without: Vec<String>,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct ModeArgs {
    /// Run here, and pass on the exit code
    #[arg(long)]
    foreground: bool,
    /// Run in the background, with a log and a notice at the end
    #[arg(long)]
    headless: bool,
    /// Run in a new terminal
    #[arg(long)]
    terminal: bool,
    /// One of those three, by name
    #[arg(long, value_enum, hide_possible_values = true)]
    mode: Option<Mode>,
}

impl ModeArgs {
    pub fn mode(&self) -> Option<Mode> {
        let flags =
            [(self.foreground, Mode::Foreground), (self.headless, Mode::Headless), (self.terminal, Mode::Terminal)];
        flags.into_iter().find_map(|(is_set, mode)| is_set.then_some(mode)).or(self.mode)
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SessionsCommand {
    /// List the launches that are running, or that ended in the last 12 hours
    #[command(after_help = "Example:\n  trueup sessions list --json")]
    List,
    /// Show a launch and its sealed manifest
    #[command(after_help = "Example:\n  trueup sessions show 3f2a")]
    Show(Which),
    /// Print the log of a headless launch
    #[command(after_help = "Example:\n  trueup sessions logs 3f2a --follow")]
    Logs {
        #[command(flatten)]
        which: Which,
        /// Go on until it ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Resume a launch's conversation
    #[command(after_help = "Example:\n  trueup sessions connect 3f2a")]
    Connect {
        #[command(flatten)]
        which: Which,
        /// In a new terminal
        #[arg(long)]
        terminal: bool,
    },
    /// End a launch
    #[command(after_help = "Example:\n  trueup sessions stop 3f2a")]
    Stop {
        /// Its id, or the start of that
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        session: String,
    },
    /// Run the job in a launch's folder; trueup starts this
    #[command(hide = true, after_help = "Example:\n  trueup sessions supervise FOLDER")]
    Supervise { folder: PathBuf },
}

#[derive(Args)]
pub struct Which {
    /// Its id, or the start of that [default: the newest]
    #[arg(default_value = "", hide_default_value = true)]
    session: String,
}

pub fn run(engine: &Engine, global: &Global, args: RunArgs) -> Result<Exit> {
    let RunArgs { name, file, message, harness, agent, mode, with, without } = args;
    let choice = Choice { harness, agent, mode: mode.mode() };
    start(engine, global, engine.prepare_run(&RunRequest { name, file, message, folder: None, choice, with, without })?)
}

/// In the foreground, the process ends with the launch's own exit code.
pub fn start(engine: &Engine, global: &Global, prepared: Prepared) -> Result<Exit> {
    super::progress::end();
    prepared
        .notes
        .iter()
        .for_each(|note| tell(&format!("{} {}\n", Tone::Warn.paint("note:"), Tone::Plain.paint(note))));
    if global.dry_run {
        return global.show(&prepared, || view::rehearsal(&prepared, &engine.host));
    }
    let is_here = prepared.is_foreground();
    match engine.start(prepared)? {
        Started::Blocked(conclusion) => global.conclude(&conclusion),
        Started::Launched(launch) if is_here => std::process::exit(launch.exit_code.unwrap_or(1)),
        Started::Launched(launch) => global.show(&launch, || view::started(&launch)),
    }
}

/// Sessions can be listed and stopped even while the config is broken.
pub fn sessions(engine: &Engine, global: &Global, command: SessionsCommand) -> Result<Exit> {
    match command {
        SessionsCommand::List => {
            let launches = engine.launches()?;
            let none = "Nothing has been started in the last 12 hours. `trueup run SKILL` starts a skill.";
            global.show(&json!({"sessions": launches}), || or_else(&view::table(&launches, &engine.host), none))
        }
        SessionsCommand::Show(which) => {
            let session = engine.session(&which.session)?;
            global.show(&session, || view::session(&session, &engine.host))
        }
        SessionsCommand::Logs { which, follow } => logs(engine, global, &engine.launch(&which.session)?.id, follow),
        SessionsCommand::Connect { which, terminal } => {
            start(engine, global, engine.prepare_connect(&which.session, terminal)?)
        }
        SessionsCommand::Stop { session } => {
            let launch = if global.dry_run { engine.launch(&session) } else { engine.stop_launch(&session) }?;
            global
                .show(&launch, || format!("{}\n", Tone::Plain.paint(&format!("{}: {}", launch.name, launch.outcome()))))
        }
        SessionsCommand::Supervise { folder } => engine.supervise(&folder).map(|_| Exit::Compliant),
    }
}

fn logs(engine: &Engine, global: &Global, id: &str, follows: bool) -> Result<Exit> {
    // The config tells which values to mask.
    let configured = Engine::open((*engine.host).clone(), &global.selection());
    let (engine, mut whole, mut offset) = (configured.as_ref().unwrap_or(engine), String::new(), 0);
    loop {
        let chunk = engine.launch_log(id, offset)?;
        if global.json {
            whole += &chunk.text
        } else {
            print(&chunk.text)?
        }
        if chunk.is_complete || (chunk.next == offset && !follows) {
            return global.show(&json!({"id": id, "log": whole, "complete": chunk.is_complete}), String::new);
        }
        if chunk.next == std::mem::replace(&mut offset, chunk.next) {
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}
