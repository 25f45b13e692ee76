//! What `min_tls` and `insecure` ask of a connection.

use reqwest::ClientBuilder;
use reqwest::tls::Version;

#[derive(Clone, Copy)]
pub struct Tls {
    oldest: Version,
    insecure: bool,
}

impl Tls {
    pub fn new(min_tls: Option<&str>, insecure: bool) -> Self {
        let oldest = match min_tls {
            None | Some("1.3") => Version::TLS_1_3,
            _ => Version::TLS_1_2,
        };
        Self { oldest, insecure }
    }

    pub fn apply(self, builder: ClientBuilder) -> ClientBuilder {
        builder.tls_version_min(self.oldest).tls_danger_accept_invalid_certs(self.insecure)
    }
}
