//! Tokens, TLS, health and reflection.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tls_listener::rustls::rustls::pki_types::CertificateDer;
use tls_listener::rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use crate::harness::Sandbox;

#[test]
fn an_address_beyond_loopback_needs_a_token() {
    let sandbox = Sandbox::new();
    for option in ["--listen 0.0.0.0:0", "--listen [::]:0", "--http 0.0.0.0:0"] {
        sandbox
            .run(&format!("coordinator --store s {option}"))
            .refused(2, "`qfarm token admin.token`");
    }
    sandbox.run("QFARM_TOKEN=short coordinator --store s").refused(2, "16 to 1024");
    assert!(!sandbox.path("s").exists());
}

#[test]
fn a_workers_token_allows_only_computing() {
    let sandbox = Sandbox::new();
    let [full, worker] = ["full", "worker"].map(|name| {
        sandbox.run(&format!("token {name}")).succeeded();
        fs::read_to_string(sandbox.path(name)).unwrap().trim().to_owned()
    });
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    sandbox.run("token full").refused(2, "exists");
    let farm = sandbox.coordinator("--token-file full --worker-token-file worker");
    let at = &farm.at;
    assert_eq!((mode("full"), mode("farm/qfarm-private")), (0o600, 0o700));

    sandbox.run(&format!("perft 1 {at}")).refused(3, "needs a token");
    sandbox.run(&format!("worker {at}")).refused(3, "needs a token");
    sandbox.run(&format!("QFARM_TOKEN={full}x jobs {at}")).refused(3, "does not know this token");
    for command in ["perft 1", "jobs cancel 1", "workers block w", "store export -", "store prune"]
    {
        sandbox.run(&format!("{command} {at} --token-file worker")).refused(3, "only computing");
    }

    let working = sandbox.start(&format!("QFARM_WORKER_TOKEN={worker} worker {at}"));
    fs::write(sandbox.path("notepad"), format!("\u{feff}{full}\r\n")).unwrap();
    sandbox.run(&format!("perft 2 {at} --token-file notepad")).counted("16677");
    let help = sandbox.run(&format!("QFARM_TOKEN={full} perft --help")).succeeded();
    let said = farm.process.log() + &working.log() + &help;
    assert!(!said.contains(&full) && !said.contains(&worker));
}

/// The whole reply for an address with a path.
fn get_over_tls(address: &str, authority: &CertificateDer<'static>) -> String {
    let (host, path) = address.split_once('/').unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(authority.clone()).unwrap();
    #[allow(deprecated, reason = "it is the provider that qfarm is built with")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let client = ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap();
    let mut stream = StreamOwned::new(client, TcpStream::connect(host).unwrap());
    write!(stream, "GET /{path} HTTP/1.0\r\n\r\n").unwrap();
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn tls_with_client_certificates() {
    let sandbox = Sandbox::new();
    let write = |name: &str, pem: String| fs::write(sandbox.path(name), pem).unwrap();
    let [authority, _] = ["ca", "other-ca"].map(|name| {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        write(name, authority.pem());
        authority
    });
    for name in ["server", "client"] {
        let params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        let key = KeyPair::generate().unwrap();
        write(name, params.signed_by(&key, &authority).unwrap().pem());
        write(&format!("{name}.key"), key.serialize_pem());
    }
    let farm =
        sandbox.coordinator("--tls-cert server --tls-key server.key --tls-client-ca ca --http-tls");
    let at = &farm.at;
    let identity = "--tls-cert client --tls-key client.key";

    let board = get_over_tls(&farm.process.log_after(" board at https://"), authority.der());
    assert!(board.starts_with("HTTP/1.0 200") && board.contains("The analysis board"), "{board}");

    let plain = at.replace("https", "http");
    let mut refused = [
        (format!("{at} --tls-ca other-ca {identity}"), 3, "UnknownIssuer"),
        (format!("{at} --tls-ca ca"), 3, "cannot reach"),
        (plain.clone(), 3, "cannot reach"),
        (format!("{plain} --tls-ca ca"), 2, "TLS needs an https:// address"),
        (format!("{at} --tls-ca server.key"), 2, "server.key holds no PEM certificate"),
    ]
    .map(|(options, status, reason)| (sandbox.start(&format!("jobs {options}")), status, reason));
    let _worker = sandbox.start(&format!("worker {at} --tls-ca ca {identity}"));
    sandbox.run(&format!("perft 2 {at} --tls-ca ca {identity}")).counted("16677");
    for (process, status, reason) in &mut refused {
        process.wait().refused(*status, reason);
    }
}

#[tokio::test]
async fn health_and_reflection_are_served() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let channel = Endpoint::from_shared(farm.url.clone()).unwrap().connect().await.unwrap();
    for service in ["", "qfarm.v1.Work"] {
        let reply = HealthClient::new(channel.clone())
            .check(HealthCheckRequest { service: service.into() })
            .await;
        assert_eq!(reply.unwrap().get_ref().status(), ServingStatus::Serving);
    }
    let message_request = Some(MessageRequest::ListServices(String::new()));
    let requests =
        tokio_stream::once(ServerReflectionRequest { host: String::new(), message_request });
    let replies = ServerReflectionClient::new(channel).server_reflection_info(requests).await;
    let listed = format!("{:?}", replies.unwrap().into_inner().message().await.unwrap());
    assert!(
        ["Jobs", "Work", "Upkeep"].iter().all(|name| listed.contains(&format!("qfarm.v1.{name}")))
    );
}
