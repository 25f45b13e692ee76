//! Volcengine's request signature. It resembles AWS's version 4, under other names.

use std::collections::BTreeMap;
use std::time::SystemTime;

use aws_lc_rs::{digest, hmac};
use ironbridge_core::Secret;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ALGORITHM: &str = "HMAC-SHA256";
pub const FORM: &str = "application/x-www-form-urlencoded; charset=utf-8";

#[derive(Clone, PartialEq)]
pub struct Key {
    pub id: Secret,
    pub secret: Secret,
    pub session_token: Option<Secret>,
}

/// What the signature covers. The path is always `/`.
pub struct Request<'a> {
    pub method: &'a str,
    /// From [`encode`].
    pub query: &'a str,
    /// By lower-case name, `host` among them.
    pub headers: BTreeMap<String, String>,
    pub body: &'a [u8],
    pub region: &'a str,
    pub service: &'a str,
    pub time: SystemTime,
}

/// The one spelling of a query that is both signed and sent.
pub fn encode(params: &BTreeMap<String, String>) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let escape = |text| utf8_percent_encode(text, ESCAPED);
    let pairs = params.iter().map(|(name, value)| format!("{}={}", escape(name), escape(value)));
    Vec::from_iter(pairs).join("&")
}

impl Request<'_> {
    /// The headers to send: the request's own, and those of the signature.
    pub fn signed_headers(self, key: &Key) -> BTreeMap<String, String> {
        let Self { method, query, mut headers, body, region, service, time } = self;
        let stamp = humantime::format_rfc3339_seconds(time).to_string().replace(['-', ':'], "");
        let body_hash = sha256(body);
        headers.insert("x-date".to_owned(), stamp.clone());
        headers.insert("x-content-sha256".to_owned(), body_hash.clone());
        if let Some(token) = &key.session_token {
            headers.insert("x-security-token".to_owned(), token.expose().to_owned());
        }
        if method == "POST" {
            headers.entry("content-type".to_owned()).or_insert_with(|| FORM.to_owned());
        }

        let covered = Vec::from_iter(headers.iter().filter(|(name, _)| is_covered(name)));
        let names = Vec::from_iter(covered.iter().map(|(name, _)| name.as_str())).join(";");
        let line = |(name, value): &(&String, &String)| {
            let bare_host = value.strip_suffix(":443").or(value.strip_suffix(":80"));
            format!("{name}:{}\n", bare_host.filter(|_| *name == "host").unwrap_or(value))
        };
        let lines: String = covered.iter().map(line).collect();
        let canonical = format!("{method}\n/\n{query}\n{lines}\n{names}\n{body_hash}");

        let steps = [&stamp[..8], region, service, "request"];
        let scope = steps.join("/");
        let text = format!("{ALGORITHM}\n{stamp}\n{scope}\n{}", sha256(canonical.as_bytes()));
        let chain = steps.into_iter().chain([text.as_str()]);
        let signature = hex::encode(chain.fold(key.secret.expose().into(), keyed_hash));
        let credential = format!("Credential={}/{scope}", key.id.expose());
        let authorization =
            format!("{ALGORITHM} {credential}, SignedHeaders={names}, Signature={signature}");
        headers.insert("authorization".to_owned(), authorization);
        headers
    }
}

fn is_covered(header: &str) -> bool {
    ["host", "content-type", "content-md5"].contains(&header) || header.starts_with("x-")
}

fn sha256(data: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, data))
}

fn keyed_hash(key: Vec<u8>, text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
}
