//! The command that signs in: its prompt and its browser.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};

use clap::Args;

use super::args::Global;
use super::{output, progress};
use crate::engine::{Engine, Exit, Login};
use crate::host::{Host, files};
use crate::model::{Error, Result, Secret, limits};

#[derive(Args)]
pub struct LoginArgs {
    #[arg(value_name = "PROFILE")]
    key: String,
    /// Only there so that a token which is typed here is not repeated in an error
    #[arg(hide = true)]
    stray: Vec<String>,
    /// Read a personal token from a hidden prompt or stdin; the default for a profile without `oauth`
    #[arg(long)]
    token: bool,
    /// Read the value of this variable of the profile; repeatable [default: those that hold credentials]
    #[arg(long = "variable", value_name = "NAME")]
    variables: Vec<String>,
    /// Only print the URL to sign in at
    #[arg(long)]
    no_open: bool,
    /// Do not probe afterwards
    #[arg(long)]
    no_probe: bool,
}

pub fn run(engine: &Engine, global: &Global, args: &LoginArgs) -> Result<Exit> {
    if !args.stray.is_empty() {
        return Err(Error::new("`login` takes one profile, and no token on its command line")
            .hint("give the token at the prompt, or on stdin"));
    }
    let visit = |url: &str| {
        output::tell("Sign in at this URL:\n");
        let line = format!("{url}\n");
        if global.json || output::print(&line).is_err() {
            output::tell(&line);
        }
        if !args.no_open && browse(url, &engine.host).is_err() {
            output::tell("No browser could be started, so open it yourself.\n");
        }
    };
    global.conclude(&engine.login(&Login {
        key: &args.key,
        with_token: args.token,
        variables: &args.variables,
        probe: !args.no_probe,
        dry_run: global.dry_run,
        ask: &ask,
        visit: &visit,
    })?)
}

fn ask(name: &str) -> Result<Secret> {
    if io::stdin().is_terminal() {
        progress::end();
        return Ok(Secret::new(rpassword::prompt_password(format!("Paste {name} (it is not shown): "))?));
    }
    files::read_stdin(limits::OWN_FILE, |input, line| input.read_line(line)).map(Secret::new)
}

/// Starts `$BROWSER`, which may have arguments, or else the system's browser, and does not wait for it.
pub fn browse(url: &str, host: &Host) -> io::Result<()> {
    let Some(browser) = host.var("BROWSER") else { return open::that_detached(url) };
    let words = if host.which(browser).is_some() { Some(vec![browser.to_owned()]) } else { shlex::split(browser) };
    let (program, args) = words.as_deref().and_then(<[_]>::split_first).ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(args.iter().filter(|arg| *arg != "%s")).arg(url);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}
