//! Checks host keys as OpenSSH's `StrictHostKeyChecking=accept-new` does: the key of a new host is
//! recorded, and a known host must show a key that is on record.
//!
//! russh's own reader knows no wildcards or markers, and takes a key of another type for a new host.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use ironbridge_core::prelude::*;
use russh::keys::{
    Algorithm, Certificate, HashAlg, PublicKey, PublicKeyOrCertificate, parse_public_key_base64,
};

use super::address::Address;

const SYSTEM_FILE: &str = "/etc/ssh/ssh_known_hosts";

/// What is on record for one host.
#[derive(Clone)]
pub struct KnownHost {
    address: Address,
    records: Vec<Record>,
}

#[derive(Clone)]
struct Record {
    role: Role,
    key: PublicKey,
    /// `FILE:LINE`.
    place: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Host,
    Authority,
    Revoked,
}

pub fn users_file() -> Result<PathBuf> {
    let home = std::env::home_dir();
    home.map(|home| home.join(".ssh").join("known_hosts"))
        .ok_or_else(|| Error::new("There is no home folder to keep SSH host keys in."))
}

impl KnownHost {
    pub fn load(address: &Address) -> Result<Self> {
        let mut known = Self { address: address.clone(), records: Vec::new() };
        let file = users_file()?;
        match fs::read(&file) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::new(format!("Cannot read {}: {error}.", file.display())));
            }
            read => known.add(&file, &read.unwrap_or_default()),
        }
        known.add(Path::new(SYSTEM_FILE), &fs::read(SYSTEM_FILE).unwrap_or_default());
        Ok(known)
    }

    /// Like OpenSSH, passes over lines that it cannot read.
    fn add(&mut self, file: &Path, contents: &[u8]) {
        // Decoding heeds a byte-order mark, or PowerShell's UTF-16 would hide every host.
        let (text, name) = (encoding_rs::UTF_8.decode(contents).0, self.address.to_string());
        let lines = text.replace("\r\n", "\n");
        let records = lines.split(['\n', '\r']).zip(1..).filter_map(|(line, number)| {
            let mut words = line.split_whitespace();
            let (role, hosts) = match words.next()? {
                "@cert-authority" => (Role::Authority, words.next()?),
                "@revoked" => (Role::Revoked, words.next()?),
                hosts => (Role::Host, hosts),
            };
            let key = words.nth(1).filter(|_| !hosts.starts_with('#') && names(hosts, &name))?;
            let place = format!("{}:{number}", file.display());
            Some(Record { role, key: parse_public_key_base64(key).ok()?, place })
        });
        self.records.extend(records);
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.role == role)
    }

    /// Whether a key of this type is on record. A server has several, and shows the first asked for.
    pub fn has_key_for(&self, algorithm: &Algorithm) -> bool {
        let family = |algorithm: Algorithm| (!algorithm.clone().is_rsa()).then_some(algorithm);
        self.with_role(Role::Host).any(|it| family(it.key.algorithm()) == family(algorithm.clone()))
    }

    pub fn has_authority(&self) -> bool {
        self.with_role(Role::Authority).next().is_some()
    }

    /// Fails if the host must be refused. Gives its key if the host is new.
    pub fn check(&self, shown: &PublicKeyOrCertificate) -> Result<Option<PublicKey>> {
        let (key, host) = (shown.public_key(), &self.address);
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        let is_shown = |record: &&Record| record.key.key_data() == key.key_data();
        let is_signer = |record: &&Record| {
            shown.certificate().is_some_and(|it| it.signature_key() == record.key.key_data())
        };
        if let Some(record) = self.with_role(Role::Revoked).find(|it| is_shown(it) || is_signer(it))
        {
            let place = &record.place;
            return Err(Error::new(format!("The SSH host key of {host} is revoked in {place}.")));
        }
        if shown.certificate().is_some_and(|certificate| self.vouches_for(certificate))
            || self.with_role(Role::Host).any(|record| is_shown(&record))
        {
            return Ok(None);
        }
        let Some(record) = self.with_role(Role::Host).next() else { return Ok(Some(key)) };
        Err(Error::new(format!(
            "The SSH host key of {host} has changed: it is now {fingerprint}, and {} holds \
             another. Someone may be posing as the node, so nothing was sent to it.",
            record.place
        ))
        .next_step(format!(
            "If the node was reinstalled, forget the old key with `ssh-keygen -R '{host}'`."
        )))
    }

    fn vouches_for(&self, certificate: &Certificate) -> bool {
        let authorities = self.with_role(Role::Authority);
        let authorities = Vec::from_iter(authorities.map(|it| it.key.fingerprint(HashAlg::Sha256)));
        let is_named = |name: &String| fits(name.as_bytes(), self.address.host.as_bytes());
        certificate.cert_type().is_host()
            && certificate.critical_options().is_empty()
            && certificate.valid_principals().iter().any(is_named)
            && certificate.validate(&authorities).is_ok()
    }

    pub fn record(&self, file: &Path, key: &PublicKey) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(file.parent().unwrap_or(file))?;
        let before = fs::read(file).unwrap_or_default();
        let gap = if before.is_empty() || before.ends_with(b"\n") { "" } else { "\n" };
        let line =
            format!("{gap}{} {}\n", self.address, key.to_openssh().map_err(io::Error::other)?);
        let bytes = match before[..] {
            [0xff, 0xfe, ..] => line.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => line.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => line.into_bytes(),
        };
        // One appending write, so that providers running side by side do not mix their lines.
        OpenOptions::new().create(true).append(true).open(file)?.write_all(&bytes)
    }
}

/// Whether a line's first field, a hash or a list of patterns, names `host`.
fn names(field: &str, host: &str) -> bool {
    if let Some((salt, hash)) = field.strip_prefix("|1|").and_then(|rest| rest.split_once('|')) {
        let [salt, hash] = [salt, hash].map(|it| BASE64_STANDARD.decode(it).unwrap_or_default());
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &salt);
        return hmac::verify(&key, host.as_bytes(), &hash).is_ok();
    }
    let fits = |pattern: &str| fits(pattern.as_bytes(), host.as_bytes());
    let mut excluded = field.split(',').filter_map(|pattern| pattern.strip_prefix('!'));
    field.split(',').any(fits) && !excluded.any(fits)
}

fn fits(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        ([b'*', rest @ ..], _) => (0..=text.len()).any(|skip| fits(rest, &text[skip..])),
        ([wanted, rest @ ..], [first, others @ ..]) => {
            (*wanted == b'?' || wanted.eq_ignore_ascii_case(first)) && fits(rest, others)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use russh::keys::PrivateKey;
    use russh::keys::ssh_key::private::Ed25519Keypair;

    use super::*;

    fn key(seed: u8) -> PublicKey {
        PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32])).public_key().clone()
    }

    fn known(contents: &[u8]) -> KnownHost {
        let address = Address { host: "pve1.example".into(), port: 22 };
        let mut known = KnownHost { address, records: Vec::new() };
        known.add(Path::new("known_hosts"), contents);
        known
    }

    /// What becomes of the host when it shows key 1.
    fn verdict(contents: &[u8]) -> &'static str {
        let shown = PublicKeyOrCertificate::PublicKey { key: key(1), hash_alg: None };
        known(contents).check(&shown).map_or("refused", |new| new.map_or("known", |_| "new"))
    }

    #[test]
    fn lines_mean_what_they_do_to_openssh() {
        let [shown, other] = [1, 2].map(|seed| key(seed).to_openssh().unwrap());
        for (text, expected) in [
            (format!("pve1.example {other}\nother,PVE1.example\t{shown} a comment"), "known"),
            (format!("pve?.* {other}"), "refused"),
            (format!("*.example,!pve1.* {other}"), "new"),
            (format!("[pve1.example]:2222 {other}\n#old,pve1.example {other}"), "new"),
            (format!("pve1.example {shown}\n@revoked * {shown}"), "refused"),
            (format!("@cert-authority * {other}\npve1.example ssh-ed25519 broken"), "new"),
        ] {
            assert_eq!(verdict(text.as_bytes()), expected, "{text}");
        }
    }

    #[test]
    fn a_file_is_read_and_extended_however_it_was_saved() {
        let line = format!("\u{feff}pve1.example {}\r\n", key(2).to_openssh().unwrap());
        let utf_16 = Vec::from_iter(line.encode_utf16().flat_map(u16::to_le_bytes));
        for contents in [line.as_bytes(), line.trim_end().as_bytes(), &utf_16] {
            assert_eq!(verdict(contents), "refused");
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, contents).unwrap();
            known(b"").record(file.path(), &key(1)).unwrap();
            assert_eq!(known(&fs::read(&file).unwrap()).records.len(), 2);
        }
    }
}
