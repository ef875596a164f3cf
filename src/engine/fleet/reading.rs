//! Reads one report, and keeps only the little that the merged view needs.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::host::files;
use crate::model::fleet::{ClientState, Member, MemberState};
use crate::model::text::{shortened, timestamp};
use crate::model::{Report, Severity, limits};

/// How far ahead a host's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub struct Reading {
    pub member: Member,
    pub time: Option<Timestamp>,
    /// Empty unless the report is current.
    pub remarks: Vec<Remark>,
    /// Why it is unreadable.
    pub fault: Option<String>,
}

/// A finding. Its code is text, because a host may run a later version that has more codes.
#[derive(Clone, Deserialize)]
pub struct Remark {
    pub code: String,
    pub severity: Severity,
    pub client: Option<String>,
    #[serde(default)]
    clients: Vec<String>,
    /// `None` where it stands for several findings that differ in this.
    pub message: Option<String>,
    pub hint: Option<String>,
}

impl Remark {
    pub fn kind(&self) -> (Severity, &str, Option<&str>) {
        (self.severity, &self.code, self.client.as_deref())
    }

    /// Makes it stand for another of its kind too.
    pub fn absorb(&mut self, other: &Self) {
        self.message.take_if(|own| other.message.as_ref() != Some(own));
        self.hint.take_if(|own| other.hint.as_ref() != Some(own));
    }
}

/// Keeps memory small when thousands of reports each warn of many entries.
fn one_of_each_kind(mut findings: Vec<Remark>) -> Vec<Remark> {
    findings.sort_by(|a, b| a.kind().cmp(&b.kind()));
    let merged = |alike: &[Remark]| {
        let mut first = alike[0].clone();
        alike[1..].iter().for_each(|other| first.absorb(other));
        first
    };
    findings.chunk_by(|a, b| a.kind() == b.kind()).map(merged).collect()
}

/// The fields of a [`Report`] that are judged.
#[derive(Deserialize)]
struct Excerpt {
    schema_version: u32,
    result_ok: bool,
    host: String,
    user: String,
    generated_at: Timestamp,
    version: String,
    config_digest: Option<String>,
    clients: Vec<ClientExcerpt>,
    findings: Vec<Remark>,
    fleet: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ClientExcerpt {
    id: String,
    installed: Option<bool>,
    managed: bool,
    skills_compliant: Option<bool>,
    mcp_configured: Option<bool>,
    mcp_initialize_ok: Option<bool>,
    mcp_tools_list_ok: Option<bool>,
}

/// What may still be learnt from a file that is no report. The Ansible role saves a run that gave none in this shape.
#[derive(Deserialize, Default)]
struct Remains {
    host: Option<String>,
    user: Option<String>,
    error: Option<String>,
}

impl Reading {
    /// `None` for the output of an earlier merge, which may well lie among the reports.
    pub fn of(path: &Path, now: Timestamp, max_age: SignedDuration) -> Option<Self> {
        let bytes = match files::read(path, limits::CLIENT_FILE) {
            Ok(Some((bytes, _))) => bytes,
            Ok(None) => return Some(Self::unreadable("leads to no file".into())),
            Err(error) => return Some(Self::unreadable(error.message)),
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let fault = match serde_json::from_slice::<Excerpt>(json) {
            Ok(Excerpt { fleet: Some(_), .. }) => return None,
            Ok(Excerpt { schema_version, .. }) if schema_version != Report::SCHEMA_VERSION => {
                format!("has schema version {schema_version}, which this trueup does not know")
            }
            Ok(report) => return Some(report.judged(now, max_age)),
            // The parser's own message may quote the file, which could be any file and hold a credential.
            Err(error) if error.is_data() => format!("is not a trueup report (line {})", error.line()),
            Err(error) => format!("is not JSON: {error}"),
        };
        let Remains { host, user, error } = serde_json::from_slice(json).unwrap_or_default();
        let error = error.filter(|_| host.is_some()).map(|error| format!("the run failed: {}", shortened(&error, 300)));
        let member = Member::unknown(host, user, MemberState::Unreadable);
        Some(Self { member, ..Self::unreadable(error.unwrap_or(fault)) })
    }

    pub fn unreadable(fault: String) -> Self {
        Self { fault: Some(fault), ..Self::bare(Member::unknown(None, None, MemberState::Unreadable)) }
    }

    pub fn bare(member: Member) -> Self {
        Self { member, time: None, remarks: Vec::new(), fault: None }
    }
}

impl Excerpt {
    fn judged(mut self, now: Timestamp, max_age: SignedDuration) -> Reading {
        let state = self.state(now.duration_since(self.generated_at), max_age);
        if matches!(state, MemberState::Stale | MemberState::FutureDated) {
            (self.clients, self.findings) = Default::default();
        }
        let errors: BTreeSet<&String> = self.errors().map(|error| &error.code).collect();
        let member = Member {
            errors: errors.into_iter().cloned().collect(),
            clients: self.clients.iter().map(|client| (client.id.clone(), self.state_of(client))).collect(),
            generated_at: Some(timestamp(self.generated_at)),
            version: Some(self.version),
            config_digest: self.config_digest,
            ..Member::unknown(Some(self.host), Some(self.user), state)
        };
        Reading { member, time: Some(self.generated_at), remarks: one_of_each_kind(self.findings), fault: None }
    }

    fn errors(&self) -> impl Iterator<Item = &Remark> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    fn state(&self, age: SignedDuration, max_age: SignedDuration) -> MemberState {
        if age < -CLOCK_SKEW {
            MemberState::FutureDated
        } else if age > max_age {
            MemberState::Stale
        } else if self.config_digest.is_none() || !self.clients.iter().any(ClientExcerpt::was_checked) {
            MemberState::NothingChecked
        } else if self.result_ok && self.errors().next().is_none() {
            MemberState::Compliant
        } else {
            MemberState::Failed
        }
    }

    fn state_of(&self, client: &ClientExcerpt) -> ClientState {
        let checks = [
            client.installed,
            client.skills_compliant,
            client.mcp_configured,
            client.mcp_initialize_ok,
            client.mcp_tools_list_ok,
        ];
        let mut blamed = self.errors().flat_map(|error| error.client.iter().chain(&error.clients));
        if checks.contains(&Some(false)) || blamed.any(|id| *id == client.id) {
            ClientState::Failed
        } else if !client.managed {
            ClientState::Unmanaged
        } else if client.was_checked() {
            ClientState::Compliant
        } else {
            ClientState::NotChecked
        }
    }
}

impl ClientExcerpt {
    /// A report on a project leaves `installed` open, and says nothing about the host.
    fn was_checked(&self) -> bool {
        self.installed == Some(true) && (self.mcp_configured.is_some() || self.skills_compliant.is_some())
    }
}
