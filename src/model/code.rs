//! The stable code of each kind of finding. `docs/findings.md` is generated from this table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    /// Worth knowing, and never a reason to fail.
    Note,
}

macro_rules! codes {
    ($($code:ident $severity:ident $meaning:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code {
            $($code,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            /// The severity when the fault touches something that the config asks for.
            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$code => Severity::$severity,)*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$code => $meaning,)*
                }
            }
        }
    };
}

codes! {
    NothingChecked Error "The config asks for nothing, or no client that it could apply to is installed.",
    ClientMissing Error "A client in `require_clients` is not installed.",
    ClientUnmanaged Warning "An installed client has no verified MCP format, so its servers are not checked.",
    UnfinishedRun Warning "A write was interrupted. The next write recovers it first.",
    WriteFailed Error "A change could not be made, or was rolled back.",
    HostMissing Error "In a fleet, a host or user that is expected has no report.",
    HostFailed Error "In a fleet, a host's own report failed.",
    ReportStale Error "In a fleet, a host's newest report is older than `--max-age`.",
    ReportFutureDated Error "In a fleet, a report is dated more than five minutes ahead.",
    ReportUnreadable Error "In a fleet, a file cannot be read or is not a report.",
    FileUnreadable Error "A client's file cannot be read, does not parse or is over a limit. It is never written.",
    FileBom Error "A file starts with a byte order mark, which this client cannot read.",
    FileStopped Error "One bad entry or unset variable makes the client refuse its whole file.",
    McpMissing Error "A wanted entry is absent.",
    McpDrift Error "A wanted entry differs from its profile.",
    McpConflict Error "An entry has the wanted name but cannot be replaced safely. It is left alone without `--force`.",
    McpDisabled Error "An entry is switched off in the client.",
    McpShadowed Error "An entry of the same name in another file or scope wins.",
    McpInvalid Error "An entry does not fit the client's format, so the client would not load it.",
    McpWrongShape Error "An entry or section is written in another client's format.",
    McpIgnoredFile Warning "Entries stand in a file that the client does not load.",
    McpUnsupported Error "The client cannot express the profile, directly or through the relay.",
    McpUnwanted Warning "An entry that trueup created is no longer wanted. `--prune` removes it.",
    McpNeedsTrust Warning "The client loads a project's entry only once the user has trusted it there.",
    McpEraMismatch Error "The endpoint answered only in a protocol era that the client does not speak.",
    NeedsTrueup Error "After `eject`, an entry still goes through the relay.",
    ProjectKeySplit Warning "One folder has several spellings among a client's per-project sections.",
    LegacyEntry Error "An entry has one of a profile's `legacy_names`.",
    LegacySuspect Warning "An entry matches a profile's `legacy_detection`. It is never removed.",
    RelayOrphaned Warning "An entry starts the relay for a profile or a config that is gone.",
    CommandNotFound Warning "An entry's command is not on the PATH.",
    CommandNeedsShell Warning "A desktop app may not find a command that is only on the shell's PATH.",
    PathMangled Warning "A Windows path holds a control character, because a backslash in it was read as an escape.",
    ReferenceLiteral Warning "An entry spells a variable in a way that its client does not expand, so the spelling itself is sent.",
    VariableUnset Warning "An entry refers to a variable that is not set.",
    VariableNeedsShell Warning "A desktop app may not get a variable that the shell sets.",
    SecretInline Warning "A credential stands in a file in plain text.",
    SecretExposed Warning "A file that holds a credential can be read by other users.",
    SecretKept Warning "An entry keeps its inline credential, because the client would not have the variable meant to replace it.",
    PackageUnpinned Warning "An `npx` or `uvx` package has no fixed version.",
    LoginNeeded Warning "An entry goes through the relay, which has not signed in to its server.",
    ProbeFailed Error "An endpoint did not pass its probe.",
    ProbeNote Warning "An endpoint passed, but does something that some clients mind.",
    ProbeEnvironment Note "The probe gave a server more variables than this client would.",
    ToolDropped Warning "A tool's name or schema would make the client drop it or fail.",
    ContextLarge Warning "By estimate, a client's tools or skills take more context than it allows for them.",
    StatusLineTaken Error "The client has a status line of the user's own, which `statusline install` never replaces.",
    HookCommandMissing Warning "A hook's command does not exist.",
    SourceUnapproved Warning "A source has no approved version, so nothing of it is installed.",
    SourceMissing Error "An approved source has not been fetched to this machine.",
    SourceAltered Error "What is stored of a source does not match its approved hash. Checked by an audit that probes or writes a report.",
    ToolsChanged Error "A server's tools were added, removed or changed since they were approved.",
    ToolsUnpinned Warning "A source's server was not probed when it was approved, so its tools are not pinned.",
    PolicyUnmet Error "A layer names an item that the config does not have, or requires items of a client that is ignored.",
    PolicyConflict Error "A source has a profile whose key is already taken.",
    PolicyForbidden Error "A client loads an item that a layer disables, or a server that no layer lists where one forbids that.",
    ConfigUntrusted Warning "A repository's `trueup.yaml` does not apply until `trueup trust` has been run on it.",
    PluginMissing Error "A wanted plugin is not installed as it was approved.",
    PluginPartial Note "A client cannot install a plugin whole, and gets only its skills and servers.",
    PluginUnwanted Warning "A plugin that trueup installed is no longer wanted.",
    SkillMissing Error "A client does not see a skill of the repo.",
    SkillDrift Error "A link or copy that trueup made is out of date.",
    SkillConflict Error "Something else stands in a skill's place. It is left alone without `--force`.",
    SkillNotLoaded Error "A client sees a skill but would refuse it, or has it switched off.",
    SkillStillEnabled Error "A skill is disabled in the config, but the client still loads it.",
    SkillUnwanted Warning "A link or copy that trueup made is no longer wanted. `--prune` removes it.",
    SkillDanglingLink Warning "A link in a skills folder leads nowhere.",
    SkillUnreadable Error "A folder of skills, or something in it, cannot be read.",
    SkillLinkLoop Warning "Links in a skill lead in a circle.",
    SkillStateDiffers Error "Some clients load a skill and others do not. A warning, unless `--strict-skill-state` is given.",
    SkillRefused Error "Some clients would refuse or miss a skill.",
    SkillOffSpec Warning "A skill breaks a rule of the specification that no known client minds.",
    SkillBrokenLink Warning "A relative link in a SKILL.md leads to no file.",
    SkillNameClash Error "Two skills have the same name, so clients load only one.",
}

display_as_serialized!(Severity, Code);
