//! What a conversation has loaded, and what it has failed to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::Engine;
use crate::host::{Host, files, real_path};
use crate::model::{Error, Result};
use crate::observe::{Areas, Contents, Sighting, Snapshot, Via};
use crate::registry::{Client, Places, TranscriptFormat};
use crate::sessions::transcript::{
    Archive, Attempts, Context, Conversation, Follower, LoadedSkill, State, find, hermes,
};

/// Reading this much again costs less than writing a bookmark.
const WORTH_A_BOOKMARK: u64 = 256 * 1024;
const NO_CATEGORY: &str = "general";

#[derive(Debug, PartialEq, Serialize)]
pub struct Loaded {
    pub session: Conversation,
    pub skills: Vec<LoadedSkill>,
    /// As the status line says it.
    pub summary: String,
    /// What the data cannot tell.
    pub notes: Vec<String>,
    /// The client's other skills, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available: Option<Vec<Available>>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Available {
    /// Its plugin, or the folder that it is grouped in.
    pub category: String,
    pub name: String,
    pub description: String,
}

/// `Skills: 6 loaded`, and the other states if any skill is in them.
pub(super) fn summary(skills: &[LoadedSkill]) -> String {
    let count = |state| (state, skills.iter().filter(|skill| skill.state == state).count());
    let counts = [State::Loaded, State::Truncated, State::Pruned].map(count).into_iter();
    let shown = counts.filter(|(state, count)| *state == State::Loaded || *count > 0);
    format!("Skills: {}", shown.map(|(state, count)| format!("{count} {state}")).collect::<Vec<_>>().join(", "))
}

impl Engine {
    /// The clients of this run whose conversations can be read.
    pub(super) fn recording_clients(&self) -> Vec<Arc<Client>> {
        let mut clients = self.registry().with_conversations();
        clients.retain(|client| match self.only_clients.as_slice() {
            [] => !client.ignore,
            only => only.contains(&client.id),
        });
        clients
    }

    pub(super) fn archives(&self) -> Result<Vec<Archive>> {
        let archive = |client: &Arc<Client>| {
            let conversations = client.conversations.as_ref()?;
            let folders = Places::of(client, &self.host).paths(&conversations.folders, &self.host.home);
            Some(Archive { client: client.id.clone(), format: conversations.format, folders })
        };
        let archives: Vec<Archive> = self.recording_clients().iter().filter_map(archive).collect();
        match self.only_clients.iter().find(|id| archives.iter().all(|archive| archive.client != **id)) {
            None => Ok(archives),
            Some(id) => {
                let known: Vec<String> =
                    self.registry().with_conversations().iter().map(|one| one.id.clone()).collect();
                Err(Error::new(format!("the conversations of `{id}` cannot be read"))
                    .hint(format!("choose from {}", known.join(", "))))
            }
        }
    }

    /// The newest conversations, in one folder or anywhere.
    pub fn conversations(&self, folder: Option<&Path>, limit: usize) -> Result<Vec<Conversation>> {
        let folder = folder.map(|folder| real_path(&self.host.absolute(folder)));
        Ok(find::recent(&self.archives()?, folder.as_deref(), limit))
    }

    /// The project, else the current folder.
    pub fn working_folder(&self) -> &Path {
        self.project.as_deref().unwrap_or(&self.host.current_dir)
    }

    /// `session` is an id, the start of one, a path, or `DATABASE#ID`. None is the newest in the working folder.
    pub fn conversation(&self, session: Option<&str>) -> Result<Conversation> {
        let Some(session) = session else {
            let none = || {
                Error::new(format!("no conversation has taken place in {}", self.host.shown(self.working_folder())))
                    .hint("name one by its id or its transcript's path; `trueup skills conversations` lists them")
            };
            return self.conversations(Some(self.working_folder()), 1)?.pop().ok_or_else(none);
        };
        let (archives, path) = (self.archives()?, |text| self.host.absolute(text));
        let is_file = |text| files::metadata(&path(text)).is_ok_and(|metadata| !metadata.is_dir());
        let looks_like_path =
            session.contains(['/', '\\']) || [".jsonl", ".db"].iter().any(|end| session.ends_with(end));
        match session.rsplit_once('#') {
            _ if session.is_empty() => {
                Err(Error::new("the conversation's id is empty").hint("leave it out for the newest"))
            }
            Some((file, id)) if !is_file(session) && is_file(file) => find::in_file(&archives, &path(file), Some(id)),
            _ if looks_like_path || is_file(session) => find::in_file(&archives, &path(session), None),
            _ => find::by_id(&archives, session).or_else(|error| {
                let of_launch = self.session(session).ok().and_then(|own| own.launch.conversation);
                find::by_id(&archives, &of_launch.ok_or(error)?)
            }),
        }
    }

    pub fn skills_loaded(&self, session: Option<&str>, with_available: bool) -> Result<Loaded> {
        self.follow_skills(&mut Follower::default(), self.conversation(session)?, with_available)
    }

    /// Reads only what the follower has not read yet.
    pub fn follow_skills(
        &self,
        follower: &mut Follower,
        session: Conversation,
        with_available: bool,
    ) -> Result<Loaded> {
        let context = follower.context(&session, &self.archives()?)?;
        let skills = context.skills();
        let available = with_available.then(|| self.available(&session, &context)).transpose()?;
        Ok(Loaded {
            session,
            summary: summary(&skills),
            skills,
            notes: context.doubts.into_iter().collect(),
            available,
        })
    }

    pub fn skill_failures(&self, session: Option<&str>) -> Result<Attempts> {
        Attempts::of(self.conversation(session)?)
    }

    /// The status line of a transcript, which is not there before the first prompt, or else of a folder's newest.
    pub fn status_line(&self, transcript: Option<&Path>, folder: Option<&Path>) -> Result<Option<String>> {
        let archives = self.archives()?;
        let session = match transcript.map(|path| self.host.absolute(path)) {
            Some(path)
                if files::metadata(&path).map_or_else(|error| files::is_absent(&error), |file| file.len() == 0) =>
            {
                return Ok(Some(summary(&[])));
            }
            Some(path) => Some(find::in_file(&archives, &path, None)?),
            None => self.conversations(folder.or(Some(self.working_folder())), 1)?.pop(),
        };
        let Some(session) = session else { return Ok(None) };
        let mut follower: Follower = self.store.bookmark(&session.path).unwrap_or_default();
        let known = follower.bytes_read();
        let context = follower.context(&session, &archives)?;
        if follower.bytes_read().abs_diff(known) > WORTH_A_BOOKMARK {
            self.store.save_bookmark(&session.path, &follower).ok();
        }
        Ok(Some(summary(&context.skills())))
    }

    /// The skills that the client would load there, or has told the model of, and that are not whole in the context.
    fn available(&self, session: &Conversation, context: &Context) -> Result<Vec<Available>> {
        let (engine, id) = (self.as_in(session), session.client.clone());
        let mut all = engine.patiently(move |engine| {
            let mut all = BTreeMap::new();
            let areas = Areas { plugins: true, ..Areas::SKILLS };
            let visit = |snapshot: &Snapshot, _: Option<&Path>| {
                let contents = Contents::of(snapshot);
                for view in snapshot.clients.iter().filter(|view| view.id() == id) {
                    for sighting in contents.seen_by(view).iter().filter(|sighting| sighting.loads) {
                        let (name, description) =
                            (invoked_as(&view.client, sighting), sighting.skill.manifest.description.clone());
                        all.insert(name.clone(), Available { category: engine.category(sighting), name, description });
                    }
                }
            };
            engine.visit_scopes(areas, engine.project.is_some(), visit).map(|_| all)
        })?;
        for name in &context.offered {
            let category = name.split_once(':').map_or(NO_CATEGORY, |(plugin, _)| plugin).to_owned();
            all.entry(name.clone()).or_insert(Available { category, name: name.clone(), description: String::new() });
        }
        context
            .skills()
            .iter()
            .filter(|skill| skill.state == State::Loaded)
            .for_each(|skill| drop(all.remove(&skill.name)));
        let mut all: Vec<Available> = all.into_values().collect();
        all.sort_by(|a, b| a.category.cmp(&b.category));
        Ok(all)
    }

    /// This engine, in the conversation's folder and profile.
    fn as_in(&self, session: &Conversation) -> Self {
        let home = session.path.parent().filter(|_| session.format == TranscriptFormat::Hermes);
        let host =
            home.map(|home| Host::clone(&self.host).with_variable(hermes::HOME_VARIABLE, &home.to_string_lossy()));
        let project = session.folder.as_deref().filter(|folder| files::is_folder(folder)).map(real_path);
        Self { host: host.map_or_else(|| Arc::clone(&self.host), Arc::new), project, ..self.clone() }
    }

    fn category(&self, sighting: &Sighting<'_>) -> String {
        let folder = match sighting.via {
            Via::Plugin(plugin) => return plugin.name().to_owned(),
            Via::Folder(folder) => folder,
        };
        let repos = self.config.iter().flat_map(|config| &config.skills.repos);
        let inside = [&folder.path, &folder.real]
            .into_iter()
            .chain(repos)
            .find_map(|root| sighting.skill.path.strip_prefix(root).ok());
        let group = inside.and_then(Path::parent).map(|group| group.to_string_lossy().replace('\\', "/"));
        group.filter(|group| !group.is_empty()).unwrap_or_else(|| NO_CATEGORY.to_owned())
    }
}

/// The name by which a client's transcripts know a skill.
pub(super) fn invoked_as(client: &Client, sighting: &Sighting<'_>) -> String {
    let is_named_by_folder = client.skills.as_ref().is_some_and(|skills| skills.named_by_folder);
    let name = if is_named_by_folder { sighting.skill.name.as_str() } else { sighting.skill.declared_name() };
    match sighting.via {
        Via::Plugin(plugin) => format!("{}:{name}", plugin.name()),
        Via::Folder(_) => name.to_owned(),
    }
}
