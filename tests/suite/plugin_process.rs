//! The provider as a process: how it starts, whom it talks to, and when it ends.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine as _};
use ironbridge_sandbox::{Effect, Fault, Gate};
use ironbridge_tests::{
    Cli, Engine, EngineKind, Running, Terraform, engine_trials, programs, trials, wait_for,
};
use libtest_mimic::Trial;
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::proxmox::{web_rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_link_by_the_providers_name_is_that_provider as Engines,
        only_the_engines_certificate_gets_in,
        it_exits_when_pulumi_hangs_up_and_interrupts,
    ];
    let reading_proc = engine_trials![EngineKind::MAIN; it_exits_when_its_engine_is_killed];
    all.extend(reading_proc.map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux"))));
    all
}

fn a_link_by_the_providers_name_is_that_provider() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.switch_to_binary(&programs::ironbridge());
    project.converge(&web_rule());
}

fn it_exits_when_its_engine_is_killed(kind: EngineKind) {
    let (world, gate) = (world(), Gate::new());
    let project = kind.project(&world);
    project.converge(&web_rule());
    world.sandbox().inject(Fault::new(Effect::StallBefore(gate.clone())).times(usize::MAX));

    let mut refresh = Running::start(project.refresh_command());
    refresh.wait_until("a read", |_| gate.is_reached());
    let providers = providers_started_by(refresh.id());
    assert!(!providers.is_empty());
    refresh.kill();

    // A process that has ended has no program, even before it is reaped.
    let have_ended = || providers.iter().all(|process| !process.join("exe").exists()).then_some(());
    assert!(wait_for(have_ended).is_some(), "{providers:?} outlived the engine");
}

/// Their folders in `/proc`.
fn providers_started_by(engine: u32) -> Vec<PathBuf> {
    let binary = programs::ironbridge().canonicalize().unwrap();
    let is_child = |status: String| status.contains(&format!("\nPPid:\t{engine}\n"));
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes
        .filter(|process| fs::read_to_string(process.join("status")).is_ok_and(is_child))
        .filter(|process| fs::read_link(process.join("exe")).is_ok_and(|exe| exe == binary))
        .collect()
}

/// Starts the provider by hand, and returns its first line as well.
fn start_provider(command: Command) -> (Running, String) {
    let (mut provider, mut line) = (Running::start(command), String::new());
    provider.wait_until("the handshake line", |run| {
        line.clone_from(&run.stdout);
        line.ends_with('\n')
    });
    (provider, line)
}

/// A provider that stays costs each Pulumi command five seconds.
fn it_exits_when_pulumi_hangs_up_and_interrupts() {
    let world = world();
    let engine = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let engine_address = engine.local_addr().unwrap().to_string();
    let (provider, port) =
        start_provider(world.ironbridge(&["provider", "proxmox", &engine_address]));
    let connect = || {
        let address = (Ipv4Addr::LOCALHOST, port.trim().parse().unwrap());
        let mut stream = TcpStream::connect(address).expect("the provider still listens");
        open_http2(&mut stream).expect("the provider still serves");
        stream
    };
    // Neither hanging up alone nor an interrupt alone ends it.
    drop(connect());
    let connection = connect();
    provider.interrupt();
    drop((connect(), connection));
    provider.finish().succeeded();
}

fn only_the_engines_certificate_gets_in() {
    let [engine, stranger] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
    let encoded = BASE64_STANDARD.encode(engine.cert.der());
    let world = world();
    let mut command = world.ironbridge(&["provider", "proxmox"]);
    command
        .env(
            "TF_PLUGIN_MAGIC_COOKIE",
            "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
        )
        .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
        .env(
            "PLUGIN_CLIENT_CERT",
            format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n"),
        );
    let (_provider, handshake) = start_provider(command);

    for refused in [Some(&stranger), None] {
        assert!(greet(&handshake, refused).is_err());
    }
    greet(&handshake, Some(&engine)).expect("the engine is served, even after the others");
}

/// Opens HTTP/2 with the provider that printed `handshake`.
fn greet(handshake: &str, client: Option<&CertifiedKey<KeyPair>>) -> io::Result<()> {
    let fields: Vec<_> = handshake.trim().split('|').collect();
    let ["1", "6", "unix", socket, "grpc", certificate] = fields[..] else {
        panic!("{handshake:?} is no handshake");
    };
    let mut trusted = RootCertStore::empty();
    trusted.add(BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into()).unwrap();
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_root_certificates(trusted);
    let mut config = match client {
        Some(CertifiedKey { cert, signing_key }) => {
            let key = PrivatePkcs8KeyDer::from(signing_key.serialize_der());
            builder.with_client_auth_cert(vec![cert.der().clone()], key.into()).unwrap()
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".to_vec()];
    let tls = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    open_http2(&mut StreamOwned::new(tls, UnixStream::connect(socket).unwrap()))
}

/// Sends the preface, and reads the header of the server's first frame.
fn open_http2(stream: &mut (impl Read + Write)) -> io::Result<()> {
    stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")?;
    stream.read_exact(&mut [0; 9])
}
