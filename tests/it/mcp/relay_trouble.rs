//! The relay when tokens expire, servers die and the environment is bare.

use serde_json::json;

use super::client::{Client, assert_refused, text};
use super::{ERA_PAIRS, LEGACY, MODERN, Server, TRANSPORTS, configure};
use crate::support::{Home, Running, TRUEUP, mock_command, wait_until};

#[test]
fn a_renewed_token_is_picked_up_without_losing_a_call() {
    for (transport, source) in
        [("http", json!({"auth_token_file": "~/token"})), ("sse", json!({"auth_token_command": ["cat", "token"]}))]
    {
        for (version, era) in ERA_PAIRS {
            let home = Home::new();
            home.expose("cat").write("token", "owl-1").write("required", "owl-1");
            let flags = format!("--actions --sessions --era {era} --token-file {}", home.path("required").display());
            let server = Server::new(transport, &flags).with(source.clone());
            let mut client = Client::of(configure(&home, [&server]), version);
            client.shake_hands();
            let waiting = client.start_call("wait", json!({}));
            client.heard("notifications/progress");

            home.write("required", "owl-2");
            assert_refused(&client.call("echo", json!({})), "credential-rejected");
            home.write("token", "owl-2");
            let calls =
                ["a", "b", "c"].map(|message| (client.start_call("echo", json!({"message": message})), message));
            calls.into_iter().for_each(|(id, message)| assert_eq!(text(&client.response(id)), message));
            client.call("release", json!({}));
            assert_eq!(text(&client.response(waiting)), "wait");
            client.process.finish().exits(0).never_says("owl-");
        }
    }
}

/// Starts a mock where another has been.
fn successor(server: &Server, transport: &str, flags: &str) -> Server {
    let url = url::Url::parse(server.profile["url"].as_str().unwrap()).unwrap();
    Server::new(transport, &format!("{flags} --port {}", url.port().unwrap()))
}

#[test]
fn a_server_that_dies_fails_its_calls_and_is_used_again_once_back() {
    for transport in TRANSPORTS {
        for (version, era) in ERA_PAIRS {
            let (home, flags) = (Home::new(), format!("--actions --sessions --era {era}"));
            let mut server = Server::new(transport, &flags);
            let mut client = Client::of(configure(&home, [&server]), version);
            client.shake_hands();
            let waiting = client.start_call("wait", json!({}));
            client.heard("notifications/progress");
            assert_refused(&client.call("die", json!({})), "");
            assert_refused(&client.response(waiting), "");

            let _back = server.mock.take().map(drop).map(|()| {
                assert_refused(&client.call("echo", json!({})), "unreachable");
                successor(&server, transport, &flags)
            });
            client.assert_echoes("back");
            if !client.is_modern() {
                client.call("change", json!({}));
                client.heard("notifications/tools/list_changed");
            }
            client.process.finish().exits(0);
        }
    }
}

#[test]
fn a_subscription_is_told_that_its_server_has_died() {
    let (home, server) = (Home::new(), Server::new("stdio", "--actions"));
    let mut client = Client::of(configure(&home, [&server]), MODERN);
    let subscription = client.start("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
    client.call("die", json!({}));
    assert_refused(&client.response(subscription), "exit status: 3");
}

#[test]
fn a_server_that_is_down_at_first_is_tried_again() {
    let (home, mut server) = (Home::new(), Server::new("http", ""));
    server.mock = None;
    let mut client = Client::of(configure(&home, [&server]), LEGACY);
    assert_refused(&client.shake_hands(), "unreachable");
    let _up = successor(&server, "http", "");
    assert_eq!(client.shake_hands()["result"]["serverInfo"]["name"], "mock");
    client.process.finish().exits(0);
}

#[test]
fn the_client_and_the_log_learn_why_there_is_no_server() {
    let home = Home::new();
    home.script("crash", "echo 'Error: no database' >&2; exit 1");
    for (server, why) in [
        (Server::new("http", "").with(json!({"auth_token_env": "HUB"})), "HUB is not set"),
        (Server::new("stdio", "").with(json!({"env": {"KEY": "${HUB}"}})), "HUB is not set"),
        (Server::new("http", "--token owl-1"), "needs-login"),
        (Server::new("sse", "--fault html"), "not-mcp"),
        (Server::of(json!({"command": "absent"})), "spawn-failed"),
        (Server::of(json!({"command": "crash"})), "no database"),
    ] {
        for version in [LEGACY, MODERN] {
            let mut client = Client::of(configure(&home, [&server]), version);
            assert_refused(&client.shake_hands(), why);
            let run = client.process.finish().exits(2);
            assert!(run.stderr.contains(why), "{run:?}");
        }
    }
    assert_eq!(home.run(&["relay", "absent"]).exits(2).stdout, "");
}

#[test]
fn a_stdio_server_gets_its_secret_and_cannot_show_it() {
    let mut home = Home::new();
    let server = Server::new("stdio", "--fault echo-token").with(json!({"env": {"MOCK_TOKEN": "${HUB}"}}));
    let mut client = Client::of(configure(home.set("HUB", "canary-51"), [&server]), LEGACY);
    assert_refused(&client.shake_hands(), "cannot use ***");
    client.process.finish().says("starting with ***").never_says("canary-51");
}

#[test]
fn works_with_no_variables_and_from_any_folder() {
    let home = Home::new();
    home.write(".config/trueup/token", "owl-1").script("vault", "echo owl-1");
    for server in [
        Server::new("http", "--token owl-1").with(json!({"auth_token_file": "token"})),
        Server::new("sse", "--token owl-1").with(json!({"auth_token_command": [home.bin().join("vault")]})),
        Server::new("stdio", ""),
    ] {
        let mut command = configure(&home, [&server]).command(TRUEUP);
        // HOME stays, because without it the account's real home would be looked up.
        command.env_clear().env("HOME", home.dir()).current_dir("/");
        command.args(["relay", "s0", "--config"]).arg(home.path(Home::CONFIG));
        let mut client = Client::new(Running::start(&mut command), LEGACY);
        client.shake_hands();
        client.assert_echoes("bare");
    }
}

#[test]
fn a_message_over_the_limit_is_refused_by_name() {
    let (home, server) = (Home::new(), Server::new("stdio", ""));
    let input = home.write("input", "x".repeat((16 << 20) + 1)).path("input");
    let mut command = configure(&home, [&server]).command(TRUEUP);
    let output = command.args(["relay", "s0"]).stdin(std::fs::File::open(input).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("16 MiB"));
}

#[test]
fn a_server_that_has_worked_gets_time_to_save() {
    let home = Home::new();
    home.expose("sleep").script("server", &format!("{}\nsleep 0.5\n: > saved", mock_command()));
    let mut client = Client::of(configure(&home, [&Server::of(json!({"command": "server"}))]), LEGACY);
    client.shake_hands();
    client.assert_echoes("work");
    client.process.finish().exits(0);
    assert!(home.exists("saved"));
}

#[test]
fn a_dead_server_is_noticed_though_its_child_holds_its_output() {
    let home = Home::new();
    home.expose("sleep").script("server", &format!("sleep 600 &\nexec {} --actions", mock_command()));
    let mut client = Client::of(configure(&home, [&Server::of(json!({"command": "server"}))]), LEGACY);
    client.shake_hands();
    let fatal = client.start_call("die", json!({}));
    // Only a write can tell, and the first may still reach the pipe.
    std::thread::sleep(std::time::Duration::from_secs(1));
    client.start_call("echo", json!({}));
    assert_refused(&client.response(fatal), "");
    client.assert_echoes("back");
}

#[test]
fn a_servers_own_stream_comes_back_after_its_token_expired_while_idle() {
    let home = Home::new();
    home.write("token", "owl-1");
    let flags = format!("--actions --sessions --era legacy --token-file {}", home.path("token").display());
    let server = Server::new("http", &flags).with(json!({"auth_token_file": "~/token"}));
    let streams_with = |token: &str| {
        let received = server.mock().received();
        received.iter().filter(|request| request.verb == "GET" && request.token.as_deref() == Some(token)).count()
    };
    let mut client = Client::of(configure(&home, [&server]), LEGACY);
    client.shake_hands();
    client.call("change", json!({}));
    client.heard("notifications/tools/list_changed");

    home.write("token", "owl-2");
    wait_until("the stream is refused", || streams_with("owl-1") > 1);
    // Longer than the pause before another try.
    std::thread::sleep(std::time::Duration::from_millis(4500));
    assert_eq!(streams_with("owl-1"), 2);
    client.assert_echoes("renewed");
    wait_until("the stream is back", || streams_with("owl-2") > 0);
    client.assert_echoes("open");
    client.call("change", json!({}));
    client.heard("notifications/tools/list_changed");
}
