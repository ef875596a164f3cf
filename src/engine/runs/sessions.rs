//! The launches of the last twelve hours: their records and logs, and the ways to stop and reopen them.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;

use super::outfit::Outfitter;
use super::{Prepared, Stage};
use crate::engine::Engine;
use crate::host::{files, private_file_options};
use crate::model::launch::{Launch, Mode, Resume, Sealed, State};
use crate::model::secret::inline_credentials;
use crate::model::text::inert;
use crate::model::{Error, Redactor, Result};
use crate::registry::{Harness, TranscriptFormat};
use crate::sessions::launch;
use crate::sessions::transcript::Conversation;
use crate::store::LaunchFolder;

const CHUNK: u64 = 1024 * 1024;
/// How many of a folder's newest conversations may be that of a launch.
const SEARCHED: usize = 100;
const STOPS_WITHIN: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize)]
pub struct Session {
    #[serde(flatten)]
    pub launch: Launch,
    /// None for a script.
    #[serde(flatten)]
    pub manifest: Option<Sealed>,
}

#[derive(Debug, Serialize)]
pub struct LogChunk {
    /// Without the credentials that trueup knows, and without terminal controls.
    pub text: String,
    /// The offset to go on from.
    pub next: u64,
    /// Nothing follows, now or later.
    pub is_complete: bool,
}

impl Engine {
    /// Newest first.
    pub fn launches(&self) -> Result<Vec<Launch>> {
        self.store.launches(Timestamp::now())
    }

    /// The launch whose id starts like this. An empty text means the newest.
    pub fn launch(&self, id: &str) -> Result<Launch> {
        let mut launches = self.launches()?.into_iter().filter(|launch| launch.id.starts_with(id));
        match (launches.next(), launches.next()) {
            (Some(_), Some(_)) if !id.is_empty() => {
                Err(Error::new(format!("several sessions start with `{id}`")).hint("give more of the id"))
            }
            (Some(launch), _) => Ok(launch),
            (None, _) => Err(Error::new(format!("there is no session {}", if id.is_empty() { "yet" } else { id }))
                .hint("`trueup sessions list` shows those of the last 12 hours")),
        }
    }

    pub fn session(&self, id: &str) -> Result<Session> {
        let mut launch = self.launch(id)?;
        if let Ok(stage) = self.stage_of(&launch) {
            launch.conversation = stage.conversation_of(&launch);
        }
        Ok(Session { manifest: self.store.launch_folder(&launch.id).manifest()?, launch })
    }

    fn stage_of(&self, launch: &Launch) -> Result<Stage> {
        let harness = launch.harness.as_deref().ok_or_else(|| {
            Error::new("a script has no conversation")
                .hint(format!("`trueup scripts run {}` runs it again", launch.name))
        })?;
        let mut engine = self.clone();
        if let Some(config) = launch.config.as_ref().filter(|_| !self.is_config_named) {
            (engine.config_path, engine.is_config_named) = (config.clone(), true);
        }
        Stage::new(engine.scopes_of(Some(&launch.folder))?, Some(harness))
    }

    /// The log of a headless launch, from this offset on.
    pub fn launch_log(&self, id: &str, from: u64) -> Result<LogChunk> {
        let launch = self.launch(id)?;
        if launch.mode != Mode::Headless {
            let error = Error::new("this session has no log: its output went to its terminal");
            return Err(error.hint("start it with `--headless` to get one"));
        }
        let mut bytes = read_from(&self.store.launch_folder(&launch.id).log(), from)?;
        let is_complete = launch.state.is_over() && (bytes.len() as u64) < CHUNK;
        // Half a line could be half a credential, which would not be masked.
        let whole_lines = memchr::memrchr(b'\n', &bytes).map(|end| end + 1);
        let unbroken = if (bytes.len() as u64) < CHUNK { 0 } else { bytes.len() };
        bytes.truncate(if is_complete { bytes.len() } else { whole_lines.unwrap_or(unbroken) });
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        let text = self.log_redactor().redact(&plain.replace("\r\n", "\n").replace('\r', "\n"));
        let line = |line: &str| line.split('\t').map(inert).collect::<Vec<_>>().join("\t");
        let text = text.split('\n').map(line).collect::<Vec<_>>().join("\n");
        Ok(LogChunk { text, next: from + bytes.len() as u64, is_complete })
    }

    fn log_redactor(&self) -> Redactor {
        let mut redactor = self.host.redactor();
        for profile in self.config.iter().flat_map(|config| config.profiles.values()) {
            let values = profile.credential_variables().into_iter().filter_map(|name| self.host.var(name));
            values.for_each(|value| redactor.learn(value));
            inline_credentials(&profile.server).iter().for_each(|(_, secret)| redactor.learn(secret.expose()));
        }
        redactor
    }

    /// Asks it to end, kills it after five seconds, and returns once it is over.
    pub fn stop_launch(&self, id: &str) -> Result<Launch> {
        let (mut launch, began) = (self.launch(id)?, Instant::now());
        let folder = self.store.launch_folder(&launch.id);
        if !launch.state.is_over() {
            private_file_options().write(true).open(folder.stop_request())?;
        }
        while !launch.state.is_over() {
            if began.elapsed() > STOPS_WITHIN {
                return Err(Error::new("the session has not stopped").hint("it may be suspended; look at its terminal"));
            }
            std::thread::sleep(Duration::from_millis(20));
            launch = folder.launch(Timestamp::now())?;
        }
        Ok(launch)
    }

    pub(super) fn over(&self, id: &str) -> Result<Launch> {
        let launch = self.launch(id)?;
        let hint = format!("wait for it, or end it with `trueup sessions stop {}`", launch.short_id());
        launch.state.is_over().then_some(launch).ok_or_else(|| Error::new("this session is still running").hint(hint))
    }

    /// Reopens a conversation with what its folder gets now. The manifest stays as it was sealed.
    pub fn prepare_connect(&self, id: &str, in_terminal: bool) -> Result<Prepared> {
        let mut launch = self.over(id)?;
        let stage = self.stage_of(&launch)?;
        let (harness, sealed) = (&stage.harness, self.store.launch_folder(&launch.id).manifest()?);
        let command = if harness.acp { Some(&harness.command) } else { harness.resume.as_ref() }.ok_or_else(|| {
            Error::new(format!("the harness `{}` cannot resume a conversation", stage.name))
                .hint("give it a `resume` command")
        })?;
        let is_by_id = harness.acp || command.iter().any(|word| word.contains(Harness::SESSION));
        launch.conversation = stage.conversation_of(&launch);
        if is_by_id && launch.conversation.is_none() {
            let error = Error::new(format!("it is not known which conversation of {} is this session's", stage.name));
            return Err(error.hint("there was none, or there were several at once; resume it in the harness itself"));
        }
        launch.resumes.push(Resume { at: Timestamp::now(), differences: Vec::new() });
        (launch.state, launch.ended_at, launch.exit_code) = (State::Starting, None, None);
        let mut outfitter = Outfitter::new(&stage, &launch)?;
        // A skill that is gone or disabled by now is a difference, and no reason to refuse.
        outfitter.choose_subject(&format!("{}/{}", launch.kind, launch.name)).ok();
        let mut outfit = outfitter.finish()?;
        let differences =
            sealed.as_ref().map(|sealed| sealed.manifest.differences(&outfit.manifest)).unwrap_or_default();
        outfit.notes.extend(differences.iter().map(|line| format!("Unlike in the sealed manifest, {line}.")));
        outfit.notes.extend(
            (!is_by_id).then(|| format!("{} reopens its latest conversation, which may be another.", stage.name)),
        );
        launch.resumes.last_mut().into_iter().for_each(|resume| resume.differences.clone_from(&differences));
        let mut prepared = Prepared { manifest: sealed, ..stage.prepared(launch, command, None, outfit)? };
        prepared.job.is_interactive = true;
        stage.scopes.of_project.in_mode(prepared, if in_terminal { Mode::Terminal } else { Mode::Foreground })
    }

    /// What the second trueup of a headless or terminal launch does.
    pub fn supervise(&self, folder: &Path) -> Result<Launch> {
        launch::supervise_detached(&LaunchFolder(folder.to_owned()), &self.host)
    }
}

fn read_from(log: &Path, offset: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some((mut file, _)) = files::open(log)? {
        file.seek(SeekFrom::Start(offset))?;
        file.take(CHUNK).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl Stage {
    /// The harness's own id for the conversation of a launch.
    fn conversation_of(&self, launch: &Launch) -> Option<String> {
        let harness = &self.harness;
        let has_own_ids = harness.acp || harness.session_pattern.is_some() || harness.client.is_some();
        let found = launch.conversation.clone().or_else(|| self.id_in_log(launch));
        let given = || (harness.takes_session() || !has_own_ids).then(|| launch.id.clone());
        found.or_else(given).or_else(|| self.id_in_transcripts(launch).filter(|_| !harness.acp))
    }

    /// The conversation that began in the launch's folder while it ran, unless there were several.
    fn id_in_transcripts(&self, launch: &Launch) -> Option<String> {
        let archives = self.scopes.of_user.archives().ok()?;
        let archive = archives.iter().find(|archive| Some(&archive.client) == self.harness.client.as_ref())?;
        let during = launch.started_at..=launch.ended_at.unwrap_or(Timestamp::MAX);
        let began = |own: &Conversation| {
            let file = files::metadata(&own.path).ok().filter(|_| own.format != TranscriptFormat::Hermes);
            file.and_then(|file| Timestamp::try_from(file.created().ok()?).ok()).or(own.updated_at)
        };
        let mut found = archive.recent(Some(&launch.folder), SEARCHED);
        found.retain(|own| began(own).is_some_and(|time| during.contains(&time)));
        found.pop().filter(|_| found.is_empty()).map(|own| own.id)
    }

    fn id_in_log(&self, launch: &Launch) -> Option<String> {
        let pattern = regex_lite::Regex::new(self.harness.session_pattern.as_ref()?).ok()?;
        let log = read_from(&self.scopes.of_user.store.launch_folder(&launch.id).log(), 0).ok()?;
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&log)).to_string();
        Some(pattern.captures(&text)?.get(1)?.as_str().to_owned()).filter(|id| !id.starts_with('-'))
    }
}
