//! TLS, proxies and redirects.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;

use super::{Server, expect_verdicts};
use crate::support::{Home, MockServer};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Serves a mock through TLS on loopback, with a certificate for `name`, and gives the URL.
fn behind_tls(mock: &MockServer, authority: &Authority, name: &str) -> String {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, authority).unwrap();
    let config = ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth().with_single_cert(vec![certificate.into()], key.into());
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let (listener, behind) =
        (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap(), mock.origin().replace("http://", ""));
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let serve = async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            let (outer, inner) = (acceptor.accept(stream), TcpStream::connect(behind.clone()));
            tokio::spawn(async { tokio::io::copy_bidirectional(&mut outer.await?, &mut inner.await?).await });
        }
    };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(serve));
    url
}

#[test]
#[cfg(target_os = "linux")]
fn a_private_authority_is_trusted_only_when_named() {
    let (mut home, mock, ours) = (Home::new(), MockServer::http(&[]), authority("Ours"));
    let at = |url: &str| Server::of(json!({"url": url}));
    let url = behind_tls(&mock, &ours, "127.0.0.1");
    expect_verdicts(&home, &[(at(&url), "tls-error", "SSL_CERT_FILE")]);
    assert!(mock.received().is_empty());

    let roots = home.write("roots.pem", ours.pem()).path("roots.pem");
    expect_verdicts(
        home.set("SSL_CERT_FILE", roots),
        &[
            (at(&url), "ok", "echo"),
            (at(&behind_tls(&mock, &ours, "owl.test")), "tls-error", "not valid for"),
            (at(&behind_tls(&mock, &authority("Theirs"), "127.0.0.1")), "tls-error", "UnknownIssuer"),
        ],
    );

    // With no roots at all, plain HTTP still works.
    home.write("roots.pem", "");
    expect_verdicts(&home, &[(at(&url), "tls-error", "SSL_CERT_FILE"), (at(&mock.url), "ok", "echo")]);
}

#[test]
fn the_proxy_gets_all_but_loopback() {
    let (mut home, proxy) = (Home::new(), MockServer::http(&["--status", "502"]));
    home.set("HTTP_PROXY", proxy.origin()).set("ALL_PROXY", proxy.origin());
    let mock = MockServer::http(&[]);
    let at = |host| Server::of(json!({"url": mock.url.replace("127.0.0.1", host), "url_policy": "relaxed"}));
    expect_verdicts(&home, &[(at("127.0.0.1"), "ok", "")]);
    assert!(proxy.received().is_empty());

    // This address leads to our own mock too, but is not a loopback one.
    expect_verdicts(&home, &[(at("0.0.0.0"), "unreachable", "502")]);
    assert!(proxy.received()[0].path.starts_with("http://0.0.0.0:"));
    expect_verdicts(home.set("NO_PROXY", "0.0.0.0"), &[(at("0.0.0.0"), "ok", "")]);
}

#[test]
fn a_redirect_is_followed_only_whole_and_within_the_origin() {
    let mut home = Home::new();
    let elsewhere = MockServer::http(&[]);
    for transport in ["http", "sse"] {
        let server = |flags: &str| {
            Server::new(transport, &format!("--token owl-1 {flags}")).with(json!({"auth_token_env": "TOKEN"}))
        };
        expect_verdicts(
            home.set("TOKEN", "owl-1"),
            &[
                (server("--redirect /mcp/"), "ok", "redirects to /mcp/"),
                (server("--redirect /v2 --redirect-status 308"), "ok", "redirects to /v2"),
                (server("--redirect /login --redirect-status 302"), "not-mcp", "302"),
                (server("--redirect /mcp"), "not-mcp", "307"),
                (server(&format!("--redirect {}", elsewhere.url)), "not-mcp", "307"),
            ],
        );
    }
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_proxy_that_is_down_is_named_and_does_not_touch_localhost() {
    let (mut home, mock, proxy) = (Home::new(), MockServer::http(&[]), crate::support::ClosedPort::reserve());
    home.set("HTTP_PROXY", proxy.url.trim_end_matches("/mcp"));
    let at = |host| Server::of(json!({"url": mock.url.replace("127.0.0.1", host), "url_policy": "relaxed"}));
    let run = expect_verdicts(&home, &[(at("localhost"), "ok", "echo"), (at("0.0.0.0"), "unreachable", "")]);
    assert!(run.json()["probes"][1]["message"].as_str().unwrap().contains("proxy"), "{run:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_redirect_from_tls_to_plain_http_is_not_followed() {
    let (mut home, plain, ours) = (Home::new(), MockServer::http(&[]), authority("Ours"));
    let front = MockServer::http(&["--redirect", &plain.url]);
    let server = Server::of(json!({"url": behind_tls(&front, &ours, "127.0.0.1"), "auth_token_env": "TOKEN"}));
    let roots = home.write("roots.pem", ours.pem()).path("roots.pem");
    expect_verdicts(home.set("SSL_CERT_FILE", roots).set("TOKEN", "owl-1"), &[(server, "not-mcp", "307")]);
    assert!(plain.received().is_empty());
}
