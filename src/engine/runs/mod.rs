//! Runs skills, commands and scripts. A run is prepared first, which changes nothing, and then started.

mod equipment;
mod outfit;
mod scripts;
mod sessions;
mod settings;
mod subject;
mod wishes;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use sessions::{LogChunk, Session};
pub use settings::{HarnessListing, NewHarness, RunDefaults};

use self::outfit::{Outfit, Outfitter};
use super::scopes::Scopes;
use super::{Conclusion, Engine};
use crate::audit::probe_findings;
use crate::config::{Choice, Profile, Running};
use crate::host::{Platform, files};
use crate::mcp;
use crate::model::launch::{Kind, Launch, Mode, Sealed, State};
use crate::model::secret::masked_command;
use crate::model::{Error, Probe, Result};
use crate::registry::Harness;
use crate::sessions::launch::handover::Given;
use crate::sessions::launch::prompt::{LONGEST_ARGUMENT, Prompt};
use crate::sessions::launch::terminal::Terminal;
use crate::sessions::launch::{self, AcpJob, Job, fill};

#[derive(Debug, Default, Clone)]
pub struct RunRequest {
    /// `NAME`, `skill/NAME` or `command/NAME`.
    pub name: String,
    pub file: Option<PathBuf>,
    /// Added to the prompt.
    pub message: Option<String>,
    /// Default: the project, else the current folder.
    pub folder: Option<PathBuf>,
    pub choice: Choice,
    pub with: Vec<String>,
    pub without: Vec<String>,
}

/// A launch that nobody has started.
#[derive(Serialize)]
pub struct Prepared {
    #[serde(flatten)]
    pub launch: Launch,
    /// Without credentials.
    pub command: Vec<String>,
    pub prompt: Option<String>,
    #[serde(flatten)]
    pub manifest: Option<Sealed>,
    /// What the user should read before it starts.
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    job: Job,
    #[serde(skip)]
    given: Given,
    #[serde(skip)]
    required: Vec<Profile>,
    #[serde(skip)]
    terminal: Option<Terminal>,
}

pub enum Started {
    /// A required server failed its probe. The findings say how to fix that.
    Blocked(Box<Conclusion>),
    /// In the foreground, it has ended too.
    Launched(Box<Launch>),
}

/// One harness in one folder.
struct Stage {
    scopes: Scopes,
    name: String,
    harness: Harness,
}

impl Engine {
    fn running(&self) -> std::borrow::Cow<'_, Running> {
        self.config.as_ref().map(|config| std::borrow::Cow::Borrowed(&config.running)).unwrap_or_default()
    }

    pub fn prepare_run(&self, request: &RunRequest) -> Result<Prepared> {
        let scopes = self.scopes_of(request.folder.as_deref())?;
        let (running, name) = (scopes.of_project.running(), subject::bare_name(&request.name));
        let asked = request.choice.harness.as_ref().or(self.only_clients.first());
        let asked = asked.map(|name| running.harness(name, scopes.of_project.registry())).transpose()?;
        let of_skill = running.defaults.skills.get(name).cloned().unwrap_or_default();
        let choice = Choice { harness: asked.map(|(name, _)| name), ..request.choice.clone() }
            .over(of_skill.over(running.defaults.general()));
        let mode = choice.mode.unwrap_or_default();
        let stage = Stage::new(scopes, choice.harness.as_deref())?;
        let mut launch = Launch {
            file: request.file.as_deref().map(|file| self.target_file(file)).transpose()?,
            harness: Some(stage.name.clone()),
            agent: stage.agent(choice.agent, request.choice.agent.is_some())?,
            profiles: self.profile_keys.clone(),
            with: request.with.clone(),
            without: request.without.clone(),
            ..self.new_launch(Kind::Skill, name, &stage.scopes.folder, mode)?
        };
        let mut outfitter = Outfitter::new(&stage, &launch)?;
        outfitter.choose_subject(&request.name)?;
        let outfit = outfitter.finish()?;
        let subject = outfit.subject.as_ref().ok_or_else(|| Error::new(format!("`{name}` cannot be read")))?;
        (launch.kind, launch.name, launch.notes) = (subject.kind, subject.name.clone(), outfit.notes.clone());
        let (harness, invoke) = (&stage.harness, stage.harness.invoke.as_ref());
        let prompt = Prompt {
            subject,
            invoke: invoke
                .and_then(|words| if subject.kind == Kind::Skill { &words.skill } else { &words.command }.as_deref()),
            file: launch.file.as_deref().and_then(Path::to_str),
            message: request.message.as_deref(),
            others: &outfit.listed,
            room: match self.host.platform {
                _ if harness.acp => usize::MAX,
                // A batch file, which is how npm installs a command there, takes no line break in an argument.
                Platform::Windows => 0,
                _ => LONGEST_ARGUMENT,
            },
        };
        let mut prompt = prompt.text()?;
        if self.host.platform == Platform::Windows && !harness.acp {
            prompt = prompt.replace('\n', " ");
        }
        let is_interactive = mode == Mode::Terminal || (mode == Mode::Foreground && launch::is_attended());
        let command = harness.interactive.as_ref().filter(|_| is_interactive).unwrap_or(&harness.command);
        let mut prepared = stage.prepared(launch, command, Some(prompt), outfit)?;
        prepared.job.is_interactive = is_interactive && (harness.acp || harness.interactive.is_some());
        stage.scopes.of_project.in_mode(prepared, mode)
    }

    fn new_launch(&self, kind: Kind, name: &str, folder: &Path, mode: Mode) -> Result<Launch> {
        Ok(Launch {
            id: launch::new_id()?,
            kind,
            name: name.to_owned(),
            file: None,
            folder: folder.to_owned(),
            config: self.is_config_named.then(|| self.config_path.clone()),
            harness: None,
            agent: None,
            mode,
            profiles: Vec::new(),
            with: Vec::new(),
            without: Vec::new(),
            state: State::Starting,
            started_at: jiff::Timestamp::now(),
            ended_at: None,
            exit_code: None,
            conversation: None,
            notes: Vec::new(),
            resumes: Vec::new(),
        })
    }

    fn target_file(&self, file: &Path) -> Result<PathBuf> {
        let path = self.host.absolute(file);
        if path.to_str().is_none_or(|text| text.contains(char::is_control)) {
            return Err(Error::new("its name cannot stand in a prompt").hint("rename it").in_file(&path));
        }
        match files::metadata(&path) {
            Ok(_) => Ok(path),
            Err(error) if files::is_absent(&error) => Err(Error::new("there is no such file")
                .hint("name a file, or add text with `--message`")
                .in_file(&path)),
            Err(error) => Err(files::cannot_read(&path, &error)),
        }
    }

    fn in_mode(&self, mut prepared: Prepared, mode: Mode) -> Result<Prepared> {
        let defaults = &self.running().defaults;
        (prepared.job.is_headless, prepared.job.notify) = (mode == Mode::Headless, defaults.notify.clone());
        if mode == Mode::Terminal {
            let terminal = Terminal::choose(&defaults.terminal, &self.host)?;
            prepared.notes.extend(terminal.advice.map(str::to_owned));
            prepared.terminal = Some(terminal);
        }
        Ok(prepared)
    }

    /// Probes the required servers, and starts the launch. In the foreground this returns when it has ended.
    pub fn start(&self, prepared: Prepared) -> Result<Started> {
        let is_foreground = prepared.is_foreground();
        let Prepared { launch, manifest, job, given, required, terminal, .. } = prepared;
        let probes = mcp::probe_all(&required.iter().collect::<Vec<_>>(), &self.host)?;
        if probes.iter().any(Probe::fails_the_run) {
            let findings = probe_findings(&probes);
            let mut report = self.report(Vec::new(), probes, findings);
            report.next_steps.push(format!("`{}` was not started, because a required server failed.", launch.name));
            return Ok(Started::Blocked(Box::new(Conclusion::of(report))));
        }
        let earlier = (!launch.resumes.is_empty()).then(|| self.over(&launch.id)).transpose()?;
        let folder = self.store.launch_folder(&launch.id);
        let begin = || {
            self.store.begin_launch(&launch, manifest.as_ref())?;
            given.write(&folder.given())?;
            if is_foreground {
                launch::supervise(&job, &folder, &self.host)
            } else {
                launch::detach(&job, terminal.as_ref(), &folder, &self.host)
            }
        };
        let started = begin().inspect_err(|_| drop(earlier.map_or_else(|| folder.remove(), |own| folder.save(&own))));
        Ok(Started::Launched(Box::new(started?)))
    }
}

impl Prepared {
    pub fn is_foreground(&self) -> bool {
        !self.job.is_headless && self.terminal.is_none()
    }
}

impl Stage {
    /// With no name, the first harness that is installed.
    fn new(scopes: Scopes, name: Option<&str>) -> Result<Self> {
        let engine = &scopes.of_project;
        let is_installed = |(_, harness): &(String, Harness)| engine.host.which(&harness.command[0]).is_some();
        let (name, harness) = match name {
            Some(name) => engine.running().harness(name, engine.registry())?,
            None => engine.running().all_harnesses().into_iter().find(is_installed).ok_or_else(|| {
                Error::new("no harness is installed")
                    .hint("`trueup harnesses list --all` shows the known ones, and `trueup harnesses add` adds one")
            })?,
        };
        Ok(Self { scopes, name, harness })
    }

    /// A default agent is only for the harnesses that have agents.
    fn agent(&self, agent: Option<String>, was_asked_for: bool) -> Result<Option<String>> {
        match agent {
            Some(agent) if agent.is_empty() || agent.starts_with('-') => {
                Err(Error::new(format!("`{agent}` is no agent's name")).hint("a name does not start with a dash"))
            }
            agent if self.harness.acp || self.harness.agent.is_some() => Ok(agent),
            Some(_) if was_asked_for => Err(Error::new(format!("the harness `{}` takes no agent", self.name))
                .hint("leave out `--agent`, or give the harness an `agent` key")),
            _ => Ok(None),
        }
    }

    fn prepared(&self, launch: Launch, command: &[String], prompt: Option<String>, outfit: Outfit) -> Result<Prepared> {
        let engine = &self.scopes.of_project;
        let folder = engine.store.launch_folder(&launch.id).given();
        let given = Given::of(&outfit.parcel, &outfit.handover, &folder, &engine.host)?;
        let of_agent = launch
            .agent
            .iter()
            .flat_map(|agent| self.harness.agent.iter().flatten().map(move |word| fill(word, &[("{agent}", agent)])));
        let options: Vec<String> = of_agent.chain(given.args.iter().cloned()).collect();
        let session = launch.conversation.as_ref().unwrap_or(&launch.id);
        let filled = |command: &[String], prompt: &str| -> Vec<String> {
            let words = |word: &String| match word.as_str() {
                Harness::OPTIONS => options.clone(),
                _ => vec![fill(word, &[(Harness::PROMPT, prompt), (Harness::SESSION, session)])],
            };
            command.iter().flat_map(words).collect()
        };
        let mut argv = filled(command, prompt.as_deref().unwrap_or_default());
        let program = engine.host.which(&argv[0]).ok_or_else(|| {
            Error::new(format!("the harness `{}` is not installed: {} was not found", self.name, argv[0]))
                .hint("install it, or choose another with `--harness`")
        })?;
        argv[0] = program.display().to_string();
        let acp = self.harness.acp.then(|| AcpJob { prompt: prompt.clone(), servers: outfit.acp_servers });
        Ok(Prepared {
            command: filled(&masked_command(command), Harness::PROMPT),
            job: Job { argv, env: given.env.clone(), acp, ..Job::default() },
            manifest: Some(outfit.manifest.sealed()),
            notes: outfit.notes,
            required: outfit.required,
            terminal: None,
            launch,
            prompt,
            given,
        })
    }
}
