//! The commands that make and edit the config.

use std::io::IsTerminal;

use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};

use super::args::Global;
use super::output;
use crate::config::{Config, READY_MADE};
use crate::document::value::put;
use crate::document::{Document, Locator, Syntax, excerpt};
use crate::engine::{Engine, Exit, NewProfile, ProfileListing};
use crate::host::{Host, files};
use crate::model::text::counted;
use crate::model::{Error, Remote, Result, Server, Stdio, Template, limits};
use crate::report::table::{Cell, Table, Tone, or_else, yes_or_dash};
use crate::report::terminal;

#[derive(Args)]
pub struct InitArgs {
    /// Give each server to every client, not only to those that have it now
    #[arg(long)]
    all_clients: bool,
    /// Store the credentials that clients hold in plain text, so that setup-all can take them out
    #[arg(long)]
    store_secrets: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ProfilesCommand {
    /// List the profiles
    #[command(after_help = "Example:\n  trueup profiles list --ready-made")]
    List {
        /// List the profiles that come with trueup instead
        #[arg(long)]
        ready_made: bool,
    },
    /// Show one profile
    #[command(after_help = "Example:\n  trueup profiles show hub")]
    Show { key: String },
    /// Add a profile and make it active
    #[command(
        after_help = "Examples:\n  trueup profiles add hub --url https://example.internal/mcp --auth-token-env HUB_TOKEN\n  \
        trueup profiles add files -- npx -y some-server@1.2.3 /srv/docs\n  trueup profiles add context7\n  \
        trueup profiles add --from 'claude mcp add -t http docs https://example.com/mcp'\n  pbpaste | trueup profiles add"
    )]
    Add(Box<AddArgs>),
    /// Add the servers that were set up by hand in the clients
    #[command(after_help = "Example:\n  trueup profiles import --dry-run")]
    Import(InitArgs),
    /// Change keys of a profile
    #[command(
        after_help = "Example:\n  trueup profiles set hub probe_timeout=20 headers.X-Team=blue 'clients=[codex, zed]'"
    )]
    Set {
        key: String,
        /// A key, or a path such as headers.NAME, and its value; a list is written [a, b]
        #[arg(value_name = "FIELD=VALUE")]
        assignments: Vec<String>,
        /// Remove this key; repeatable
        #[arg(long, value_name = "FIELD")]
        unset: Vec<String>,
        #[command(flatten)]
        flags: Box<ProfileFlags>,
    },
    /// Remove a profile
    #[command(after_help = "Example:\n  trueup profiles remove hub")]
    Remove { key: String },
    /// Make these the active profiles
    #[command(after_help = "Example:\n  trueup profiles use hub files")]
    Use {
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
    },
}

#[derive(Args)]
pub struct AddArgs {
    /// The profile's key. Alone, it names a ready-made profile
    key: Option<String>,
    /// A snippet of a client's config, an `mcp add` line, a file that holds one, `-` for stdin, or a ready-made profile
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["url", "command"])]
    from: Option<String>,
    #[command(flatten)]
    flags: ProfileFlags,
    /// The command and arguments of a stdio server
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["url", "from"])]
    argv: Vec<String>,
}

#[derive(Args)]
pub struct ProfileFlags {
    /// The URL of a remote server
    #[arg(long)]
    url: Option<String>,
    /// The command of a stdio server
    #[arg(long, conflicts_with = "url")]
    command: Option<String>,
    /// An argument of that command; repeatable
    #[arg(long = "arg", allow_hyphen_values = true)]
    args: Vec<String>,
    /// A header; repeatable
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// A variable for the command; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// streamable-http, sse or stdio
    #[arg(long)]
    transport: Option<String>,
    /// strict, or relaxed to allow plain http to another machine
    #[arg(long, value_name = "POLICY")]
    url_policy: Option<String>,
    /// The variable that holds the bearer token
    #[arg(long, value_name = "NAME")]
    auth_token_env: Option<String>,
    /// The file that holds the bearer token
    #[arg(long, value_name = "FILE")]
    auth_token_file: Option<String>,
    /// The entry's name in client files
    #[arg(long)]
    name: Option<String>,
}

impl ProfilesCommand {
    pub fn may_create_config(&self) -> bool {
        matches!(self, Self::Add(_))
    }
}

impl ProfileFlags {
    /// The flags that are keys of a profile as they stand.
    fn plain_keys(&self, host: &Host) -> Map<String, Value> {
        let token_file = self.auth_token_file.as_ref().map(|file| host.shown(&host.absolute(file)));
        let keys = [
            ("name", &self.name),
            ("transport", &self.transport),
            ("url_policy", &self.url_policy),
            ("auth_token_env", &self.auth_token_env),
            ("auth_token_file", &token_file),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.as_deref()?.into()))).collect()
    }

    /// Each header and variable, with the key that it belongs under.
    fn settings(&self) -> Result<Vec<(&'static str, &str, &str)>> {
        let all = self.headers.iter().map(|text| ("headers", text)).chain(self.env.iter().map(|text| ("env", text)));
        let malformed = || {
            Error::new("a header or variable has no value").hint("write `--header 'Name: value'` or `--env NAME=value`")
        };
        all.map(|(key, text)| {
            text.split_once([':', '='])
                .map(|(name, value)| (key, name.trim(), value.trim_start()))
                .ok_or_else(malformed)
        })
        .collect()
    }
}

pub fn init(host: Host, global: &Global, args: &InitArgs) -> Result<Exit> {
    let ((_, is_named), selection) = (Config::locate(&host, global.config.as_deref()), global.selection());
    let (text, conclusion) = Engine::without_config(host, &selection)?.narrowed(&selection)?.init(
        is_named,
        args.all_clients,
        args.store_secrets,
        global.dry_run,
    )?;
    if !global.dry_run || global.json {
        return global.conclude(&conclusion);
    }
    output::print_raw(text.as_bytes())?;
    output::tell(&conclusion.report.next_steps.iter().map(|note| Tone::Plain.line(note)).collect::<String>());
    Ok(conclusion.exit)
}

pub fn validate(engine: &Engine, global: &Global) -> Result<Exit> {
    let (conclusion, config) = (engine.validate()?, engine.config()?);
    global.show(&conclusion.report, || {
        let (path, profiles) = (engine.host.shown(&engine.config_path), counted(config.profiles.len(), "profile"));
        let verdict = Tone::Good.paint(&format!("{path} is valid: {profiles}, {} active.", config.active.len()));
        format!("{}{verdict}\n", terminal::findings(conclusion.report.findings.iter()))
    })
}

pub fn profiles(engine: &Engine, global: &Global, command: ProfilesCommand) -> Result<Exit> {
    let conclusion = match command {
        ProfilesCommand::List { ready_made: true } => return list_ready_made(global),
        ProfilesCommand::List { ready_made: false } => return list(engine, global),
        ProfilesCommand::Show { key } => {
            let listing = json!(engine.profile_listing(engine.config()?.profile(&key)?, &engine.profiles()?));
            let mut keys = listing.as_object().cloned().unwrap_or_default();
            keys.retain(|name, _| name != "key" && name != "address");
            let yaml = excerpt(Syntax::Yaml, &Locator::member(&[&key]), &keys.into());
            return global.show(&listing, || yaml.lines().map(|line| Tone::Plain.line(line)).collect());
        }
        ProfilesCommand::Add(args) => {
            let (key, new) = new_profile(&engine.host, &args)?;
            engine.add_profile(key, &new, &further_keys(&engine.host, &args.flags, &new)?, global.dry_run)?
        }
        ProfilesCommand::Import(args) => {
            engine.import_profiles(args.all_clients, args.store_secrets, global.dry_run)?
        }
        ProfilesCommand::Set { key, assignments, unset, flags } => {
            let mut changes = changes_of(&engine.host, &assignments, &flags)?;
            changes.extend(unset.into_iter().map(|field| (field, None)));
            if changes.is_empty() {
                return Err(Error::new("nothing to set").hint("give FIELD=VALUE, such as `probe_timeout=20`"));
            }
            engine.set_profile(&key, &changes, global.dry_run)?
        }
        ProfilesCommand::Remove { key } => engine.remove_profile(&key, global.dry_run)?,
        ProfilesCommand::Use { keys } => engine.use_profiles(&keys, global.dry_run)?,
    };
    global.conclude(&conclusion)
}

fn list(engine: &Engine, global: &Global) -> Result<Exit> {
    let profiles = engine.profile_listings()?;
    let row = |profile: &ProfileListing| {
        let (transport, address) = (Cell::plain(profile.transport.to_string()), Cell::plain(&profile.address));
        vec![Cell::plain(&profile.key), yes_or_dash(profile.active), Cell::plain(&profile.name), transport, address]
    };
    global.show(&json!({"profiles": profiles}), || {
        let table = Table::new(&["Profile", "Active", "Entry", "Transport", "Server"], profiles.iter().map(row));
        or_else(&table, "There are no profiles yet. `trueup profiles add` adds one.")
    })
}

fn list_ready_made(global: &Global) -> Result<Exit> {
    let described = || {
        READY_MADE.iter().map(|(key, text)| (*key, text.lines().next().unwrap_or_default().trim_start_matches("# ")))
    };
    let json: Value = described().map(|(key, description)| json!({"key": key, "description": description})).collect();
    let rows = described().map(|(key, description)| vec![Cell::plain(key), Cell::plain(description)]);
    global.show(&json!({"profiles": json}), || Table::new(&["Profile", "Description"], rows).to_terminal())
}

fn new_profile<'a>(host: &Host, args: &'a AddArgs) -> Result<(Option<&'a str>, NewProfile)> {
    let key = args.key.as_deref();
    if let Some(server) = server_of_flags(host, args)? {
        return Ok((key, NewProfile::Server(server)));
    }
    let is_pasted = |text: &str| text.contains(['{', ' ', '\n']);
    let is_ready_made = |name: &str| READY_MADE.iter().any(|(known, _)| *known == name);
    let (key, source) = match (args.from.as_deref(), key) {
        (Some(from), _) => (key, from),
        (None, Some(text)) if is_pasted(text) || text == "-" || text.contains('/') => (None, text),
        (None, Some(name)) if is_ready_made(name) || std::io::stdin().is_terminal() => (key, name),
        (None, _) => (key, "-"),
    };
    let file = host.absolute(source);
    let new = match (source, key) {
        ("-", _) => match (read_stdin()?, key) {
            (text, Some(name)) if text.trim().is_empty() => NewProfile::ReadyMade(name.to_owned()),
            (text, _) => NewProfile::Pasted(text),
        },
        (name, _) if is_ready_made(name) => NewProfile::ReadyMade(name.to_owned()),
        _ if files::metadata(&file).is_ok() => {
            NewProfile::Pasted(files::read_text(&file, limits::CLIENT_FILE)?.map(|(text, _)| text).unwrap_or_default())
        }
        (text, _) if is_pasted(text) => NewProfile::Pasted(text.to_owned()),
        (name, _) => NewProfile::ReadyMade(name.to_owned()),
    };
    Ok((key, new))
}

/// The server that `--url` or a command describes.
fn server_of_flags(host: &Host, args: &AddArgs) -> Result<Option<Server>> {
    let flags = &args.flags;
    let template = |text: &str| Template::parse(text).map_err(Error::new);
    let settings = |kind: &str| {
        let of_kind = flags.settings()?.into_iter().filter(|(key, _, _)| *key == kind);
        of_kind.map(|(_, name, value)| Ok((name.to_owned(), template(value)?))).collect::<Result<_>>()
    };
    let mut words = flags.command.iter().chain(&args.argv);
    let server = match (&flags.url, words.next()) {
        (_, None) if !flags.args.is_empty() => {
            return Err(Error::new("`--arg` needs a command").hint("give one with `--command`"));
        }
        (Some(url), _) => Server::Remote(Remote { sse: false, url: template(url)?, headers: settings("headers")? }),
        (None, Some(command)) => Server::Stdio(Stdio {
            command: template(&from_here(host, command))?,
            args: words.chain(&flags.args).map(|word| template(word)).collect::<Result<_>>()?,
            env: settings("env")?,
        }),
        (None, None) => return Ok(None),
    };
    Ok(Some(server))
}

/// In the config a relative command starts at the config's folder, and on the command line at the current one.
fn from_here(host: &Host, command: &str) -> String {
    let is_relative = command.starts_with("./") || command.starts_with("../");
    if is_relative { host.absolute(command).display().to_string() } else { command.to_owned() }
}

/// The flags that the new profile does not hold yet, as keys.
fn further_keys(host: &Host, flags: &ProfileFlags, new: &NewProfile) -> Result<Map<String, Value>> {
    let held = match new {
        NewProfile::Server(Server::Remote(_)) => "headers",
        NewProfile::Server(Server::Stdio(_)) => "env",
        _ => "",
    };
    let mut keys = flags.plain_keys(host);
    for (key, name, value) in flags.settings()?.into_iter().filter(|(key, _, _)| *key != held) {
        put(keys.entry(key).or_insert(Value::Null), &[name], value.into());
    }
    Ok(keys)
}

fn read_stdin() -> Result<String> {
    if std::io::stdin().is_terminal() {
        output::tell("Paste a snippet or an `mcp add` line, then press Ctrl-D:\n");
    }
    files::read_stdin(limits::OWN_FILE, |input, text| input.read_to_string(text))
}

fn changes_of(host: &Host, assignments: &[String], flags: &ProfileFlags) -> Result<Vec<(String, Option<Value>)>> {
    let mut changes = flags.plain_keys(host);
    changes.extend(
        [("url", &flags.url), ("command", &flags.command)]
            .into_iter()
            .filter_map(|(key, text)| Some((key.to_owned(), text.as_deref()?.into()))),
    );
    changes.extend((!flags.args.is_empty()).then(|| ("args".to_owned(), json!(flags.args))));
    changes.extend(flags.settings()?.into_iter().map(|(key, name, value)| (format!("{key}.{name}"), value.into())));
    let pairs: Option<Vec<(&str, &str)>> = match assignments {
        [field, value] if !field.contains('=') => Some(vec![(field, value)]),
        _ => assignments.iter().map(|assignment| assignment.split_once('=')).collect(),
    };
    for (field, text) in
        pairs.ok_or_else(|| Error::new("an argument is not FIELD=VALUE").hint("write it like `probe_timeout=20`"))?
    {
        let is_text = field.starts_with("headers.")
            || field.starts_with("env.")
            || !(text.starts_with(['[', '{']) || ["relay", "probe_timeout"].contains(&field));
        changes.insert(
            field.to_owned(),
            if is_text { text.into() } else { Document::parse(text.to_owned(), Syntax::Yaml)?.value().clone() },
        );
    }
    Ok(changes.into_iter().map(|(field, value)| (field, Some(value))).collect())
}
