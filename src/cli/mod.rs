//! The command line: it parses arguments, calls the engine and prints.

mod args;
mod bridge;
mod catalog;
mod console;
mod conversations;
mod evals;
mod fleet;
mod harnesses;
mod inventory;
mod lists;
mod login;
mod output;
mod policy;
mod progress;
mod reference;
mod run;
mod setup;
mod skills;
mod spellings;
mod usage;
mod watch;
#[cfg(feature = "window")]
mod window;

use std::process::ExitCode;

use clap::Parser;

pub use args::Cli;
use args::{AuditArgs, Command, Global, WriteArgs};

use crate::engine::{Engine, Exit, Job, Selection};
use crate::host::Host;
use crate::model::{Error, Result};
use crate::report::terminal;

pub fn main() -> ExitCode {
    let mut args = std::env::args_os();
    let (program, args) = (args.next(), spellings::canonical(args.collect()));
    // Building the parser would be a sixth of a plain audit, which leaves it nothing to parse.
    let is_plain = args.is_empty() || args == ["audit"];
    let cli = if is_plain { Cli::default() } else { Cli::parse_from(program.into_iter().chain(args)) };
    let exit = Host::current().and_then(|host| run(cli, host)).unwrap_or_else(|error| {
        output::tell(&terminal::error(&error));
        Exit::Refused
    });
    ExitCode::from(exit as u8)
}

fn run(cli: Cli, host: Host) -> Result<Exit> {
    let global = &cli.global;
    let command = match cli.command {
        Some(_) if cli.audit != AuditArgs::default() => {
            return Err(Error::new("an option of `audit` stands before a command")
                .hint("put a command's options after its name"));
        }
        command => command.unwrap_or(Command::Audit(cli.audit)),
    };
    if !matches!(command, Command::Console(_)) {
        progress::show_when_slow();
    }
    // The process ends with the command, so nothing is gained by freeing what an engine has read.
    let open = |how: fn(Host, &Selection) -> Result<Engine>| -> Result<&Engine> {
        Ok(Box::leak(Box::new(how(host.clone(), &global.selection())?)))
    };
    let configured = || open(Engine::open);
    let creating = || open(Engine::open_for_creating);
    // For commands that find their config for themselves, or must work when it is broken.
    let bare = || open(Engine::without_config);
    match command {
        Command::Audit(args) => audit(configured()?, global, args),
        Command::SetupAll(args) => {
            write(configured()?, global, Job::SetupAll { force: args.force, prune: args.prune }, &args)
        }
        Command::FixMcp(args) => {
            write(configured()?, global, Job::FixMcp { force: args.force, prune: args.prune }, &args)
        }
        Command::FixSkills(args) => {
            write(configured()?, global, Job::FixSkills { force: args.force, prune: args.prune }, &args)
        }
        Command::RemoveLegacyMcp { signed_in, out, report } => {
            let args = WriteArgs { force: false, prune: false, no_probe: false, out, report };
            write(configured()?, global, Job::RemoveLegacyMcp { signed_in }, &args)
        }
        Command::Apply { plan, no_probe, report } => global
            .reporting(&bare()?.host, &report, || Engine::apply_saved(host.later(), &plan, global.dry_run, !no_probe)),
        Command::Catalog(command @ catalog::CatalogCommand::Add(_)) => catalog::run(creating()?, global, command),
        Command::Catalog(command) => catalog::run(configured()?, global, command),
        Command::Explain { dir } => policy::explain(bare()?, global, dir.as_deref()),
        Command::Trust { revoke } => policy::trust(bare()?, global, revoke),
        Command::Undo { run, force } => global.conclude(&bare()?.undo(run, force, global.dry_run)?),
        Command::Log { purge } => lists::log(bare()?, global, purge),
        Command::Probe { keys, report } => {
            let engine = configured()?;
            global.reporting(&host, &report, || engine.probe(&keys))
        }
        Command::Login(args) => login::run(configured()?, global, &args),
        Command::Logout { key } => global.conclude(&configured()?.logout(&key, global.dry_run)?),
        Command::Console(args) => console::run(host, global, &args),
        Command::Validate => setup::validate(configured()?, global),
        Command::Init(args) => init(host, global, &args),
        Command::Reference(command) => reference::run(&command),
        Command::Profiles(command) if command.may_create_config() => setup::profiles(creating()?, global, command),
        Command::Profiles(command) => setup::profiles(configured()?, global, command),
        Command::Skills(command) => skills::run(configured()?, global, command),
        Command::Inventory(args) => inventory::run(configured()?, global, args),
        // A broken config must not blank the status line.
        Command::Statusline(args) if args.command.is_none() => {
            conversations::statusline(configured().or_else(|_| bare())?, global, &args)
        }
        Command::Statusline(args) => conversations::statusline(configured()?, global, &args),
        Command::Usage(args) => usage::run(configured()?, global, &args),
        Command::Eval(command) => evals::run(configured()?, global, command),
        Command::Run(args) => run::run(configured()?, global, args),
        Command::Sessions(command) => run::sessions(bare()?, global, command),
        Command::Harnesses(command) => harnesses::harnesses(creating()?, global, command),
        Command::Scripts(command) => harnesses::scripts(creating()?, global, command),
        Command::Watch(args) => watch::run(configured()?, global, &args),
        Command::Fleet(args) => fleet::run(bare()?, global, args),
        Command::Clients { all } => lists::clients(configured()?, global, all),
        Command::Disconnect { name } => global.conclude(&configured()?.disconnect(&name, global.dry_run)?),
        Command::Eject => global.conclude(&configured()?.eject(global.dry_run)?),
        Command::Bridge(command) if command.needs_config() => bridge::run(configured()?, global, command),
        Command::Bridge(command) => bridge::run(bare()?, global, command),
        Command::Relay { key } => configured()?.relay(&key).map(|()| Exit::Compliant),
    }
}

fn init(host: Host, global: &Global, args: &setup::InitArgs) -> Result<Exit> {
    let exit = setup::init(host.clone(), global, args)?;
    if exit != Exit::Compliant || global.dry_run || global.json {
        return Ok(exit);
    }
    Ok(skills::offer(host.clone(), global)?.max(bridge::offer(host, global)?))
}

fn audit(engine: &Engine, global: &Global, mut args: AuditArgs) -> Result<Exit> {
    if args.full && args.report.files.is_empty() {
        args.report.files.push(args::DEFAULT_REPORT.into());
    }
    let has_states = args.audit_skill_states || args.strict_skill_state;
    let must_check = has_states || !args.report.files.is_empty();
    global.reporting(&engine.host, &args.report, || {
        let audit = engine.audit(args.areas(), args.probe_mcp || args.full, must_check)?;
        if has_states { engine.with_state_differences(audit, args.strict_skill_state) } else { Ok(audit) }
    })
}

fn write(engine: &Engine, global: &Global, job: Job, args: &WriteArgs) -> Result<Exit> {
    global.reporting(&engine.host, &args.report, || match (&args.out.file, global.dry_run) {
        (Some(_), false) => Err(Error::new("`--out` saves the plan of a dry run").hint("add `--dry-run`")),
        (Some(out), true) => engine.save_plan(job, !args.no_probe, out),
        (None, dry_run) => engine.run_job(&job, dry_run, !args.no_probe),
    })
}
