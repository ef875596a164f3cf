//! OAuth against the official SDK's authorization server.

use serde_json::json;

use super::servers::sdk_script;
use super::{Client, Machine, node};
use crate::mcp::client::{Client as Relayed, assert_refused, text};
use crate::support::{Home, Run, Running};

const HOUR: &str = "3600";
const VISIT: &str = "fetch(process.argv[1]).then((page) => console.log(page.status))";

struct Guarded {
    process: Running,
    url: String,
}

impl Guarded {
    /// Starts the servers, and gives the home a profile `s0` for them and a browser that allows everything.
    fn start(home: &mut Home, args: [&str; 2], oauth: &str) -> Self {
        let mut process = Running::start(home.command(node()).arg(sdk_script(home, "oauth.mts")).args(args));
        let url = process.wait_for(|line| line.starts_with("http://").then(|| line.to_owned()));
        home.script("browser", &format!("exec '{}' -e '{VISIT}' \"$1\"", node().display()));
        home.set("BROWSER", home.bin().join("browser"));
        let profile = format!("{{url: '{url}', oauth: {oauth}, probe_timeout: 120, legacy_names: old}}");
        home.config(&format!("active_profile: s0\nprofiles:\n  s0: {profile}\n"));
        Self { process, url }
    }

    fn revoke(&self, home: &Home, kind: &str) {
        assert_eq!(visit(home, &self.url.replace("/mcp", &format!("/revoke/{kind}"))), "200");
    }

    fn events(self) -> Vec<String> {
        self.process.signal(rustix::process::Signal::TERM);
        self.process.finish().stdout.lines().skip(1).map(str::to_owned).collect()
    }
}

fn visit(home: &Home, url: &str) -> String {
    Run::of(home.command(node()).args(["-e", VISIT, url])).exits(0).stdout.trim().to_owned()
}

fn relayed(home: &Home) -> Relayed {
    Relayed::of(home, "2025-11-25")
}

#[test]
#[ignore = "needs scripts/test"]
fn one_sign_in_serves_the_probe_and_the_relay_until_logout() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, [HOUR, "open"], "{}");
    home.run(&["probe"]).exits(1).says("needs-login").says("trueup login s0");
    home.run(&["login", "s0"]).exits(0).says("code_challenge_method=S256").never_says("access-").never_says("refresh-");
    let mut client = relayed(&home);
    client.shake_hands();
    client.assert_echoes("signed in");
    home.run(&["logout", "s0"]).exits(0).says("has ended the sign-in").never_says("refresh-");
    assert!(!home.read(".local/state/trueup/credentials.json").contains("access-"));
    assert_refused(&relayed(&home).request("initialize", json!({})), "trueup login s0");
    assert_eq!(server.events(), ["granted tools to trueup", "revoked refresh", "revoked access"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_renewal_that_outlasts_the_probe_is_still_stored() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, [HOUR, "slow"], "{}");
    home.run(&["login", "s0"]).exits(0);
    server.revoke(&home, "access");
    let patient = home.read(Home::CONFIG);
    home.write(Home::CONFIG, patient.replace("probe_timeout: 120", "probe_timeout: 2")).run(&["probe"]).exits(1);
    home.write(Home::CONFIG, patient).run(&["probe"]).exits(0);
    assert_eq!(server.events(), ["granted tools to trueup", "refreshed"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_refused_token_is_renewed_once_for_all_processes() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, [HOUR, "open"], "{}");
    home.run(&["login", "s0"]).exits(0);
    server.revoke(&home, "access");
    let probes: Vec<Running> = (0..4).map(|_| home.start(&["probe"])).collect();
    let mut client = relayed(&home);
    client.shake_hands();
    probes.into_iter().for_each(|probe| drop(probe.finish().exits(0)));

    server.revoke(&home, "access");
    let calls: Vec<u64> = (0..4).map(|_| client.start_call("echo", json!({"message": "at once"}))).collect();
    calls.into_iter().for_each(|id| assert_eq!(text(&client.response(id)), "at once"));

    server.revoke(&home, "all");
    assert_refused(&client.call("echo", json!({"message": "lost"})), "trueup login s0");
    home.run(&["probe"]).exits(1).says("needs-login").never_says("refresh-");
    home.run(&["login", "s0"]).exits(0);
    client.assert_echoes("signed in again, with no restart");
    assert_eq!(server.events(), ["granted tools to trueup", "refreshed", "refreshed", "granted tools to trueup"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_token_that_has_run_out_is_renewed_before_it_is_sent() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, ["0", "open"], "{}");
    home.run(&["login", "s0", "--no-probe"]).exits(0);
    home.run(&["probe"]).exits(0);
    assert_eq!(server.events(), ["granted tools to trueup", "refreshed"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_server_without_registration_needs_a_saved_client_id() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, [HOUR, "closed"], "{}");
    home.run(&["login", "s0"]).exits(2).says("admin").says("oauth.client_id");
    home.run(&["profiles", "set", "s0", "oauth={client_id: saved-id, scopes: [admin]}"]).exits(0);
    home.run(&["login", "s0"]).exits(2).says("access_denied: not an admin");
    home.run(&["profiles", "set", "s0", "oauth.scopes=[read, write]"]).exits(0);
    home.run(&["login", "s0"]).exits(0);
    assert_eq!(server.events(), ["granted read write to the saved client"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn without_a_browser_it_waits_for_the_answer_to_its_own_url() {
    let mut home = Home::new();
    let server = Guarded::start(&mut home, [HOUR, "open"], "{}");
    let mut login = home.start(&["login", "s0", "--no-open"]);
    let page = login.wait_for(|line| url::Url::parse(line).ok());
    let (_, redirect) = page.query_pairs().find(|(name, _)| name == "redirect_uri").unwrap();
    assert_eq!(visit(&home, &format!("{redirect}?code=old&state=of-an-earlier-try")), "404");
    assert_eq!(visit(&home, page.as_str()), "200");
    login.finish().exits(0);
    assert_eq!(server.events(), ["granted tools to trueup"]);
}

fn passes_the_gate_on_its_own_status(client: Client, sign_in: &str) {
    let mut machine = Machine::with(client);
    let _server = Guarded::start(&mut machine.home, [HOUR, "open"], "{via: client}");
    let home = &machine.home;
    home.symlink(home.bin().join("xdg-open"), home.bin().join("browser"));
    home.run(&["setup-all"]).exits(0);
    home.run(&["login", "s0"]).exits(0);
    home.run(&["remove-legacy-mcp"]).exits(2).says("--signed-in");
    // `script` gives it the terminal that it asks for.
    let mut terminal = home.expose("script").command("script");
    let mut terminal = Running::start(terminal.args(["-qc", &format!("{sign_in}; echo ended with $?"), "/dev/null"]));
    terminal.wait_for(|line| line.contains("ended with 0").then_some(()));
    home.run(&["remove-legacy-mcp"]).exits(0);
}

mod own_status {
    use super::Client::*;
    cases!(passes_the_gate_on_its_own_status, "needs scripts/test":
        claude_code(ClaudeCode, "claude mcp login s0"), opencode(OpenCode, "opencode mcp auth s0"));
}
