//! Saves the plan of a dry run, and applies it later.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Conclusion, Engine, Exit, Preview, Reconcile, Selection};
use crate::host::replace::{self, Access};
use crate::host::{Host, files, real_path};
use crate::model::{Digest, Error, Result, limits};
use crate::observe::Areas;
use crate::plan::saved::Operation;
use crate::store::parse_versioned;

const VERSION: u32 = 1;

/// A command whose plan can be saved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Job {
    SetupAll { force: bool, prune: bool },
    FixMcp { force: bool, prune: bool },
    FixSkills { force: bool, prune: bool },
    RemoveLegacyMcp { signed_in: Vec<String> },
}

/// What stands near the start of every saved plan.
const MARKS: [&str; 2] = ["\"home\"", "\"config_digest\""];

#[derive(Serialize, Deserialize)]
struct SavedPlan {
    version: u32,
    #[serde(flatten)]
    job: Job,
    home: PathBuf,
    /// None if the config was not named, and is looked for again.
    config: Option<PathBuf>,
    config_digest: Digest,
    project: Option<PathBuf>,
    profiles: Vec<String>,
    clients: Vec<String>,
    operations: Vec<Operation>,
}

impl Engine {
    pub fn run_job(&self, job: &Job, dry_run: bool, probe: bool) -> Result<Conclusion> {
        let (command, areas, force, prune) = match *job {
            Job::SetupAll { force, prune } => ("setup-all", Areas::ALL, force, prune),
            Job::FixMcp { force, prune } => ("fix-mcp", Areas::MCP, force, prune),
            Job::FixSkills { force, prune } => ("fix-skills", Areas::SKILLS, force, prune),
            Job::RemoveLegacyMcp { ref signed_in } => return self.vouching_for(signed_in)?.remove_legacy(dry_run),
        };
        self.with_sources(dry_run)?.reconcile(command, Reconcile { areas, dry_run, force, prune, probe })
    }

    /// A dry run whose plan is written to `out`, unless it could not be applied.
    pub fn save_plan(&self, job: Job, probe: bool, out: &Path) -> Result<Conclusion> {
        if self.extension.is_incomplete {
            return Err(Error::new("a source is not on this machine yet, so the plan would not be whole")
                .hint("run `trueup catalog fetch` first"));
        }
        let out = real_path(&self.host.absolute(out));
        replace::check_output_place(&out, "saved plan", &MARKS)?;
        let (mut conclusion, Preview(operations)) = self.previewing(|engine| engine.run_job(&job, true, probe))?;
        if conclusion.exit == Exit::Refused {
            conclusion.report.next_steps.push("The plan was not saved, since it could not be applied.".to_owned());
            return Ok(conclusion);
        }
        let saved = SavedPlan {
            version: VERSION,
            job,
            home: self.host.home.clone(),
            config: self.is_config_named.then(|| self.config_path.clone()),
            config_digest: self.config()?.digest.clone(),
            project: self.project.clone(),
            profiles: self.profile_keys.clone(),
            clients: self.only_clients.clone(),
            operations,
        };
        let json = serde_json::to_vec_pretty(&saved).map_err(std::io::Error::from)?;
        replace::write(&out, &[&json, b"\n"], Access::OwnerOnly).map_err(|error| Error::from(error).in_file(&out))?;
        conclusion.report.next_steps.push(format!("`trueup apply {}` applies this plan.", self.host.shown(&out)));
        Ok(conclusion)
    }

    pub fn apply_saved(host: Host, path: &Path, dry_run: bool, probe: bool) -> Result<Conclusion> {
        let path = &host.absolute(path);
        let remake =
            |message: &str| Error::new(message).hint("make the plan again, with `--dry-run --out FILE`").in_file(path);
        let (json, _) = files::read(path, limits::CLIENT_FILE)?.ok_or_else(|| remake("there is no such plan"))?;
        if json.starts_with(b"{") && memchr::memmem::find(&json, b"\"result_ok\"").is_some() {
            return Err(remake("this is a report, and no saved plan"));
        }
        let saved: SavedPlan = parse_versioned(&json, VERSION, path).map_err(|error| remake(&error.message))?;
        if saved.home != host.home {
            return Err(remake("the plan was made for another user"));
        }
        let selection = Selection {
            config: saved.config,
            profiles: saved.profiles,
            clients: saved.clients,
            project: saved.project,
        };
        let engine = Self::open(host, &selection)?.expecting(Preview(saved.operations));
        if engine.config()?.digest != saved.config_digest {
            return Err(remake("the config has changed since the plan was made, so nothing was applied"));
        }
        engine.run_job(&saved.job, dry_run, probe)
    }
}
