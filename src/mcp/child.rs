//! A child process in a group of its own, so that whatever it starts ends with it.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::time::timeout;

use crate::host::Host;

/// How long a server that has done work gets to save it and end, as from the official SDK.
pub const GRACE: Duration = Duration::from_secs(2);
/// For one that has nothing to save.
pub const SHORT_GRACE: Duration = Duration::from_millis(200);

pub struct Child(pub Box<dyn ChildWrapper>, #[expect(dead_code, reason = "it acts when it is dropped")] Option<Guard>);

/// Kills a process group when we end without a chance to, as by SIGKILL. On Windows the job object does that.
///
/// A parent-death signal would reach only the child, and not the server that a launcher such as `npx` has started.
struct Guard {
    #[cfg(unix)]
    _shell: tokio::process::Child,
}

impl Guard {
    /// The shell joins the group, and waits for the end of a pipe that only we hold.
    #[cfg(unix)]
    fn of(group: Option<u32>) -> std::io::Result<Self> {
        let group = group.ok_or_else(|| std::io::Error::other("it has ended"))?;
        let mut shell = tokio::process::Command::new("/bin/sh");
        shell
            .args(["-c", "trap '' TERM HUP INT; read _; kill -s KILL 0"])
            .env_clear()
            .process_group(group.cast_signed());
        Ok(Self { _shell: shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? })
    }

    #[cfg(not(unix))]
    fn of(_: Option<u32>) -> std::io::Result<Self> {
        Ok(Self {})
    }
}

impl Child {
    pub fn spawn(host: &Host, argv: &[String], env: &[(String, String)], stderr: Stdio) -> std::io::Result<Self> {
        let own_path = env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| std::env::split_paths(path));
        // Looking the command up also finds launchers such as `npx.cmd` on Windows.
        let found =
            own_path.map_or_else(|| host.which(&argv[0]), |path| host.which_in(&argv[0], &path.collect::<Vec<_>>()));
        let program = found.ok_or_else(|| std::io::Error::other("it was not found, or cannot be run"))?;
        let mut command = CommandWrap::with_new(program, |command| {
            command
                .args(&argv[1..])
                .current_dir(&host.current_dir)
                .envs(env.iter().cloned())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(stderr);
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Self::guarded)
    }

    /// For a child that leads a group of its own.
    pub fn guarded(child: Box<dyn ChildWrapper>) -> Self {
        // A child that has already ended has no group left to join.
        let guard = Guard::of(child.id()).ok();
        Self(child, guard)
    }

    /// The exit status of the child itself, if it ends within the time.
    pub async fn exit_within(&mut self, patience: Duration) -> Option<ExitStatus> {
        timeout(patience, self.0.inner_mut().wait()).await.ok()?.ok()
    }

    /// Lets a child whose stdin is closed end by itself, then asks it to, and then kills its whole group.
    pub async fn stop(mut self, grace: Duration) {
        if self.exit_within(grace).await.is_none() {
            #[cfg(unix)]
            self.0.signal(rustix::process::Signal::TERM.as_raw()).ok();
            self.exit_within(Duration::from_millis(800)).await;
        }
        self.0.start_kill().ok();
        self.exit_within(Duration::from_secs(1)).await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.0.start_kill().ok();
    }
}
