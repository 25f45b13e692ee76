//! A private certificate authority, and a Keystone that wants a client certificate.

use std::sync::Arc;

use ironbridge_tests::{Cli, Run, Terraform, World, trials, write_file};
use libtest_mimic::Trial;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::json;

use super::stub::Stub;

pub fn trials() -> Vec<Trial> {
    trials![certificates_are_checked_and_presented as Engines]
}

fn pem(label: &str, der: &[u8]) -> String {
    use base64::Engine;
    let text = base64::engine::general_purpose::STANDARD.encode(der);
    format!("-----BEGIN {label}-----\n{text}\n-----END {label}-----\n")
}

fn certificates_are_checked_and_presented() {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let [(server, server_key), (client, client_key)] = ["127.0.0.1", "client"].map(|name| {
        let (params, key) =
            (CertificateParams::new([name.to_owned()]), KeyPair::generate().unwrap());
        (params.unwrap().signed_by(&key, &authority).unwrap(), key.serialize_der())
    });
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), crypto.clone());
    let config = ServerConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier.build().unwrap())
        .with_single_cert(vec![server.der().clone()], PrivateKeyDer::Pkcs8(server_key.into()));
    let login = json!({ "token": { "user": { "name": "ada" } } }).to_string();
    let keystone = Stub::serve(Some(config.unwrap()), move |_| Some((201, login.clone())));

    let world = World::reaching(&ironbridge_openstack::CLOUD, [].into());
    let plan = |mut settings: serde_json::Value| -> Run {
        (settings["auth_url"], settings["token"]) = (json!(keystone.url), json!("token"));
        let project = Terraform::new(&world, Cli::Terraform);
        let source = json!({ "openstack_identity_auth_scope_v3": { "me": { "name": "me" } } });
        project.write_json(&json!({ "provider": { "openstack": settings }, "data": source }));
        project.run(&["plan"])
    };
    let (cert, key) = (pem("CERTIFICATE", client.der()), pem("PRIVATE KEY", &client_key));
    let saved_on_windows = |name: &str, text: &str| {
        write_file(&world.home().join(name), format!("\u{feff}{}", text.replace('\n', "\r\n")));
        format!("~/{name}")
    };
    let cacert = saved_on_windows("ca.pem", &pem("CERTIFICATE", authority.der()));

    plan(json!({ "cert": cert, "key": key })).failed().says("is not trusted").says("cacert_file");
    plan(json!({ "cacert_file": "missing.pem" })).failed().says("Cannot read the file");
    assert!(keystone.requests().is_empty());
    plan(json!({ "cacert_file": cacert, "cert": cert, "key": key })).succeeded();
    let (cert, key) = (saved_on_windows("cert.pem", &cert), saved_on_windows("key.pem", &key));
    plan(json!({ "insecure": true, "cert": cert, "key": key })).succeeded();
    assert_eq!(keystone.requests().len(), 2);
}
