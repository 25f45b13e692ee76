//! The sandbox's certificate, made anew at each start.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::{CertificateParams, DnType, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer};
use tokio_rustls::TlsAcceptor;

pub(super) struct Identity {
    pub acceptor: TlsAcceptor,
    pub certificate_pem: String,
}

impl Identity {
    pub fn generate() -> anyhow::Result<Identity> {
        // P-256, because an RSA key takes far longer to make than the rest of the start.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let mut params = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, "Ironbridge sandbox");
        let certificate = params.self_signed(&key)?.der().clone();
        let certificate_pem = to_pem(&certificate);

        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key.into())?;
        Ok(Identity { acceptor: Arc::new(config).into(), certificate_pem })
    }
}

fn to_pem(certificate: &[u8]) -> String {
    // 48 bytes make one line of 64 characters.
    let lines: String =
        certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}
