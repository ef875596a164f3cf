//! Which client loads which skill, and the switches, tags and pins that the config keeps for skills.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Conclusion, Engine, Exit, Look};
use crate::audit::states::{SkillState, SkillStates, differences, states};
use crate::config::SkillMode;
use crate::host::real_path;
use crate::model::inventory::{Filter, ItemType, bare_tag};
use crate::model::{Code, Error, Finding, Outcome, Report, Result, is_chosen};
use crate::observe::{Areas, ClientView, Contents, Snapshot, Via};
use crate::plan::{Assessment, Goal, Plan};

const WITH_PLUGINS: Areas = Areas { plugins: true, ..Areas::SKILLS };

/// A change to a skill's tags and pin.
#[derive(Default)]
pub struct Tagging {
    pub add: Vec<String>,
    pub remove: Vec<String>,
    pub pin: Option<bool>,
}

impl Engine {
    fn is_selected(&self, view: &ClientView) -> bool {
        (view.is_installed() || self.project.is_some()) && is_chosen(&self.only_clients, view.id())
    }

    pub(super) fn states_in(&self, snapshot: &Snapshot) -> (SkillStates, Vec<Finding>) {
        let contents = Contents::of(snapshot);
        let problems = contents
            .problems()
            .map(|problem| Finding { path: problem.path.as_deref().map(|path| self.shown(path)), ..problem.clone() });
        (states(snapshot, &contents, snapshot.clients.iter().filter(|view| self.is_selected(view))), problems.collect())
    }

    /// The states, and what could not be read on the way.
    pub fn skill_states(&self) -> Result<(SkillStates, Vec<Finding>)> {
        self.patiently(|engine| Ok(engine.states_in(&engine.look_now(WITH_PLUGINS)?.snapshot)))
    }

    /// Adds to an audit the skills that some clients load and others do not.
    pub fn with_state_differences(&self, audit: Conclusion, is_strict: bool) -> Result<Conclusion> {
        let report = audit.report;
        let findings = [report.findings, differences(&self.skill_states()?.0, is_strict)].concat();
        Ok(Conclusion::of(Report {
            next_steps: report.next_steps,
            ..self.report(report.clients, report.probes, findings)
        }))
    }

    /// Switches a skill of the repo on or off for the selected clients, and saves that in the config.
    pub fn toggle_skill(&self, name: &str, enable: bool, dry_run: bool) -> Result<Conclusion> {
        let command = format!("skills {} {name}", if enable { "enable" } else { "disable" });
        let targets = RefCell::new(Vec::new());
        let written = self.write(&command, WITH_PLUGINS, dry_run, |look| {
            let (ids, plan) = self.toggle_plan(look, name, enable)?;
            targets.replace(ids);
            Ok(plan)
        })?;
        let (states, _) = self.states_in(&written.look.snapshot);
        let wanted = if enable { SkillState::Enabled } else { SkillState::Disabled };
        let mut unmoved = targets.into_inner();
        unmoved.retain(|id| !dry_run && states.get(id).and_then(|own| own.get(name)) != Some(&wanted));
        let run = written.run;
        let mut conclusion = self.concluded(written, Vec::new());
        if !unmoved.is_empty() {
            let undone =
                run.map_or(Ok(Exit::Compliant), |run| self.undo(Some(run), false, false).map(|undo| undo.exit))?;
            let fate = if undone == Exit::Compliant {
                "so the change was rolled back"
            } else {
                "and the change could not be rolled back"
            };
            let message = format!("the skill `{name}` did not come out as asked in {}, {fate}", unmoved.join(", "));
            conclusion.report.findings.push(
                Finding::new(Code::WriteFailed, message, "run `trueup skills lint` and `trueup audit --skills`")
                    .entry(name),
            );
            let changes =
                conclusion.report.changes.iter_mut().flatten().filter(|change| change.outcome == Outcome::Applied);
            changes.filter(|_| undone == Exit::Compliant).for_each(|change| change.outcome = Outcome::RolledBack);
            (conclusion.report.result_ok, conclusion.report.run, conclusion.report.next_steps) =
                (false, None, Vec::new());
            conclusion.exit = conclusion.exit.max(undone).max(Exit::Findings);
        }
        Ok(conclusion)
    }

    /// The clients that the plan is for. One that cannot be switched is left out, and is among the plan's refusals.
    fn toggle_plan(&self, look: &Look, name: &str, enable: bool) -> Result<(Vec<String>, Plan)> {
        let (snapshot, profiles) = (&look.snapshot, self.profiles()?);
        let skill = snapshot.library.skills.iter().find(|skill| skill.name == name);
        let skill = skill.ok_or_else(|| {
            if self.extension.is_incomplete {
                let message = format!("`{name}` is not among the skills here, and a source has yet to be fetched");
                return Error::new(message).hint("run `trueup catalog fetch`");
            }
            Error::unknown("skill in the repo", name, snapshot.library.skills.iter().map(|skill| skill.name.as_str()))
        })?;
        let contents = Contents::of(snapshot);
        let views: Vec<&ClientView> =
            snapshot.clients.iter().filter(|view| self.is_selected(view) && !view.skill_folders.is_empty()).collect();
        if let Some(absent) = self
            .only_clients
            .iter()
            .find(|id| views.iter().all(|view| view.id() != *id))
            .or(views.is_empty().then_some(&"any client".to_owned()))
        {
            return Err(Error::new(format!("there are no skills to switch in {absent}"))
                .hint("`trueup clients` shows what is installed and takes skills"));
        }
        let repos: Vec<_> = self.config()?.skills.repos.iter().map(|repo| real_path(repo)).collect();
        let is_root_mode = self.config()?.skills.mode == SkillMode::Root;
        let obstacle = |view: &ClientView| {
            let mut folders = view.skill_folders.iter().map(|index| &snapshot.skill_folders[*index]);
            let awaits_link = is_root_mode && view.client.skills.as_ref().is_some_and(|rules| !rules.ignores_links);
            let linked = folders.clone().find(|folder| folder.link.is_some() && repos.contains(&folder.real));
            let whole = linked.or(folders.next().filter(|_| awaits_link)).map(|folder| {
                let message = "its whole skills folder is one link, so single skills cannot be switched";
                Finding::new(Code::SkillConflict, message, "set `skills.mode: per-skill`, and run `trueup setup-all`")
                    .at(&folder.path, None)
            });
            let refuses = view.client.skills.as_ref().map_or(&[][..], |rules| &rules.refuses);
            let refused = skill.stopped_by(refuses).filter(|_| enable).map(|fault| {
                Finding::new(
                    Code::SkillNotLoaded,
                    format!("it would not load the skill: {}", fault.message),
                    fault.kind.fix(),
                )
                .at(&skill.manifest_path(), Some(fault.line))
            });
            let from_plugin = contents.seen_by(view).into_iter().find_map(|sighting| match sighting.via {
                Via::Plugin(plugin) if !enable && sighting.loads && sighting.skill.name == name => {
                    let message = format!("the plugin {} brings a skill of this name too", plugin.id);
                    Some(Finding::new(Code::SkillStillEnabled, message, "switch that plugin off in the client"))
                }
                _ => None,
            });
            whole.or(refused).or(from_plugin).map(|finding| finding.client(view.id()).entry(name))
        };
        let mut refusals: Vec<Finding> = views.iter().filter_map(|view| obstacle(view)).collect();
        loop {
            let is_refused = |id: &&str| refusals.iter().any(|refusal| refusal.client.as_deref() == Some(id));
            let ids: Vec<String> =
                views.iter().map(|view| view.id()).filter(|id| !is_refused(id)).map(str::to_owned).collect();
            if ids.is_empty() {
                return Ok((ids, Plan { refusals, ..Plan::default() }));
            }
            let mut edit = self.edit_config()?;
            for id in &ids {
                let key = edit.key_of_client(&["skills", "disabled"], id);
                edit.set_membership(&["skills", "disabled", &key], name, !enable)?;
            }
            let changed = Self { config: Some(Arc::new(edit.config()?)), only_clients: ids.clone(), ..self.clone() };
            let goal = Goal { toggled: Some(name), ..changed.goal(&profiles, &look.ledger)? };
            let mut plan = Assessment::of(snapshot, &goal, Areas::SKILLS).plan;
            let is_kept_off = |view: &&&ClientView| {
                let is_loaded = || contents.seen_by(view).iter().any(|seen| seen.loads && seen.skill.name == name);
                enable
                    && ids.iter().any(|id| id == view.id())
                    && goal.config.skills.is_disabled(view.id(), name)
                    && !is_loaded()
            };
            plan.refusals.extend(views.iter().filter(is_kept_off).map(|view| {
                let message = format!("a layer or a wider config keeps the skill `{name}` from this client");
                Finding::new(Code::PolicyConflict, message, "`trueup explain` says which").client(view.id()).entry(name)
            }));
            if plan.refusals.is_empty() {
                plan.extend(edit.into_plan()?);
                return Ok((ids, Plan { refusals, ..plan }));
            }
            // Leaving one client out can change what is possible for the others, so the plan is made again.
            let is_about_a_target =
                plan.refusals.iter().any(|refusal| refusal.client.as_ref().is_some_and(|id| ids.contains(id)));
            refusals.extend(plan.refusals);
            if !is_about_a_target {
                return Ok((Vec::new(), Plan { refusals, ..Plan::default() }));
            }
        }
    }

    /// Only a skill that is gone but still has tags can be named without being in the inventory.
    fn require_skill(&self, name: &str) -> Result<()> {
        let skills = &self.config()?.skills;
        if skills.tags.contains_key(name) || skills.pinned.iter().any(|pinned| pinned == name) {
            return Ok(());
        }
        let known = self.inventory(&Filter { types: vec![ItemType::Skill], ..Filter::default() })?.items;
        let names = known.iter().map(|item| item.name.as_str());
        if names.clone().any(|known| known == name) { Ok(()) } else { Err(Error::unknown("skill", name, names)) }
    }

    /// A skill's tags, and whether it is pinned.
    pub fn tags_of(&self, name: &str) -> Result<(Vec<String>, bool)> {
        self.require_skill(name)?;
        let skills = &self.config()?.skills;
        Ok((skills.tags.get(name).cloned().unwrap_or_default(), skills.pinned.iter().any(|pinned| pinned == name)))
    }

    pub fn tag_skill(&self, name: &str, tagging: &Tagging, dry_run: bool) -> Result<Conclusion> {
        self.require_skill(name)?;
        if tagging.add.iter().any(|tag| bare_tag(tag).is_empty()) {
            return Err(Error::new("a tag cannot be empty").hint("give it a word, such as `daily`"));
        }
        self.change_config(&format!("skills tag {name}"), dry_run, |edit| {
            let keys = ["skills", "tags", name];
            let mut tags: IndexSet<String> = edit.names(&keys).into_iter().collect();
            tags.extend(tagging.add.iter().map(|tag| bare_tag(tag).to_owned()));
            tags.retain(|tag| tagging.remove.iter().all(|other| bare_tag(other) != tag));
            edit.set_names(&keys, &Vec::from_iter(tags))?;
            tagging.pin.map_or(Ok(()), |is_pinned| edit.set_membership(&["skills", "pinned"], name, is_pinned))?;
            Ok(Vec::new())
        })
    }
}
