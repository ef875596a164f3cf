//! The `watch` command, and the service definitions that keep it running.

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Args, ValueEnum};
use maud::{Html, html};

use super::args::Global;
use super::output;
use crate::engine::{self, Engine, Exit, Round, Writes};
use crate::model::text::some_of;
use crate::model::{Error, Result};
use crate::registry;
use crate::report::table::Tone;
use crate::report::terminal;

#[derive(Args)]
pub struct WatchArgs {
    /// Repair drift as it appears, as `setup-all --no-probe` would
    #[arg(long)]
    fix: bool,
    /// Print a service definition that runs this watch, and exit
    #[arg(long, value_name = "KIND")]
    unit: Option<UnitKind>,
}

#[derive(Clone, Copy, ValueEnum)]
enum UnitKind {
    Systemd,
    Launchd,
}

pub fn run(engine: &Engine, global: &Global, args: &WatchArgs) -> Result<Exit> {
    let writes = match (args.fix, global.dry_run) {
        (false, false) => Writes::Revisions,
        (false, true) => Writes::Nothing,
        (true, false) => Writes::Repairs,
        (true, true) => {
            let error = Error::new("`--fix` writes, and `--dry-run` does not");
            return Err(error.hint("leave out `--fix` to only be told of drift"));
        }
    };
    let _bridge_off = if global.dry_run { None } else { engine.hold_bridge_off()? };
    match args.unit {
        Some(kind) => output::print_raw(unit(kind, engine, global, args.fix)?.as_bytes())?,
        None => engine::watch(&engine.host, &global.selection(), writes, |round| match global.json {
            true => output::print_raw(format!("{}\n", serde_json::json!(round)).as_bytes()),
            false => output::print(&told(round)),
        })?,
    }
    Ok(Exit::Compliant)
}

fn told(round: &Round) -> String {
    let state = match &round.error {
        Some(error) => Tone::Bad.paint(&format!("cannot audit: {error}")),
        None if round.result_ok => Tone::Good.paint("in line"),
        None => Tone::Bad.paint("not in line"),
    };
    let resolved = round
        .resolved
        .iter()
        .map(|finding| format!("resolved: {}: {}", finding.client.as_deref().unwrap_or("all"), finding.message));
    let changed = round.changes.iter().map(|change| format!("repaired: {} in {}", change.what, change.path.display()));
    let saved = (!round.saved.is_empty()).then(|| format!("saved a revision of {}", some_of(&round.saved)));
    let lines: String = resolved.chain(changed).chain(saved).map(|line| Tone::Plain.line(&line)).collect();
    format!("{} {state}\n{}{lines}", Tone::Quiet.paint(&round.at), terminal::findings(round.appeared.iter()))
}

/// Of this shell's variables it carries those that say what is installed and where files are, and no other.
fn unit(kind: UnitKind, engine: &Engine, global: &Global, fix: bool) -> Result<String> {
    let host = &engine.host;
    let mut argv = vec![engine.lasting_executable()?.display().to_string(), "watch".to_owned()];
    let config = engine.has_config().then(|| ("--config", engine.config_path.display().to_string()));
    let project = global.project.iter().map(|dir| ("--project", host.absolute(dir).display().to_string()));
    let narrowing = global
        .clients
        .iter()
        .map(|id| ("--client", id.clone()))
        .chain(global.profiles.iter().map(|key| ("--profile", key.clone())));
    argv.extend(config.into_iter().chain(project).chain(narrowing).flat_map(|(flag, value)| [flag.to_owned(), value]));
    argv.extend(fix.then(|| "--fix".to_owned()));
    let is_place = |name: &str| matches!(name, "XDG_CONFIG_HOME" | "XDG_STATE_HOME") || registry::names_variable(name);
    let is_carried = |(name, value): &(&str, &str)| *name == "PATH" || (Path::new(value).has_root() && is_place(name));
    let variables: BTreeMap<&str, &str> = host.variables().filter(is_carried).collect();
    // systemd reads C-style strings, and then expands `%` and, in a command, `$`.
    let quoted = |text: &str| serde_json::Value::from(text.replace('%', "%%")).to_string();
    Ok(match kind {
        UnitKind::Systemd => format!(
            "# Save as ~/.config/systemd/user/trueup.service, then: systemctl --user enable --now trueup\n\
             [Unit]\nDescription=trueup watch\n\n[Service]\nExecStart={}\nEnvironment={}\nRestart=on-failure\nRestartSec=30\n\n\
             [Install]\nWantedBy=default.target\n",
            argv.iter().map(|arg| quoted(&arg.replace('$', "$$"))).collect::<Vec<_>>().join(" "),
            variables.iter().map(|(name, value)| quoted(&format!("{name}={value}"))).collect::<Vec<_>>().join(" "),
        ),
        UnitKind::Launchd => html! {
            (Html::from_already_escaped_const("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Save as ~/Library/LaunchAgents/trueup.watch.plist -->\n"))
            plist version="1.0" { dict {
                "\n" key { "Label" } string { "trueup.watch" }
                "\n" key { "ProgramArguments" } array { @for arg in &argv { string { (arg) } } }
                "\n" key { "EnvironmentVariables" } dict { @for (name, value) in &variables { key { (name) } string { (value) } } }
                "\n" key { "StandardOutPath" } string { (host.home.join("Library/Logs/trueup.log").display()) }
                "\n" key { "KeepAlive" } (Html::from_already_escaped_const("<true/>")) "\n"
            } } "\n"
        }
        .into_string(),
    })
}
