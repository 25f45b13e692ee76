//! The record of requests, in memory and as JSON lines.

use std::{collections::BTreeMap, fs::File, io::Write, path::Path, sync::Mutex};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::lock;

/// A parameter whose name contains one of these, in any case, is a credential.
const CREDENTIAL_WORDS: [&str; 9] = [
    "password",
    "secret",
    "token",
    "ticket",
    "otp",
    "challenge",
    "signature",
    "credential",
    "assertion",
];
const MASK: &str = "***";

/// One request that was served, and one line of the log file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// Such as `proxmox`.
    pub cloud: String,
    pub method: String,
    /// Percent-decoded and with no query, such as `/api2/json/cluster/ha/resources/vm:100`.
    pub path: String,
    /// Decoded, from the query and the body. Credentials read `***`.
    pub params: BTreeMap<String, String>,
    /// The status that was sent, or 0 where a fault dropped the connection.
    pub status: u16,
    /// Whether the request found one of the cloud's locks taken.
    pub waited_for_lock: bool,
}

pub(crate) struct Log {
    requests: Mutex<Vec<Request>>,
    file: Option<File>,
}

impl Log {
    pub(super) fn open(path: Option<&Path>) -> anyhow::Result<Log> {
        let open = |path: &Path| {
            let file = File::options().create(true).append(true).open(path);
            file.with_context(|| format!("cannot open the request log {}", path.display()))
        };
        Ok(Log { requests: Mutex::default(), file: path.map(open).transpose()? })
    }

    pub(super) fn record(&self, mut request: Request) {
        for (name, value) in &mut request.params {
            let name = name.to_ascii_lowercase();
            if CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) {
                *value = MASK.to_owned();
            }
        }
        let mut requests = lock(&self.requests);
        // The cloud has acted by now, so a full disk must not turn its reply into a failure.
        if let Some(Err(error)) = self.file.as_ref().map(|file| append(file, &request)) {
            eprintln!("The sandbox cannot write its request log: {error}");
        }
        requests.push(request);
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }
}

/// One write for the whole line, so that a reader never sees half of it.
fn append(mut file: &File, request: &Request) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(request)?;
    line.push(b'\n');
    file.write_all(&line)
}
