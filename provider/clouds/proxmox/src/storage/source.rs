//! Where the contents of an uploaded file come from.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_lc_rs::digest::{Context, SHA256};
use ironbridge_core::http::Http;
use ironbridge_core::prelude::*;
use ironbridge_core::stream;
use percent_encoding::percent_decode_str;
use reqwest::header::{CONTENT_LENGTH, ETAG, LAST_MODIFIED};
use reqwest::multipart::Part;
use reqwest::{Url, redirect};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::place::is_file_name;
use crate::client::{Client, Tls};

/// A refresh does not wait long for a server whose answer changes no plan.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// Path of a file on this machine, or an HTTP or HTTPS address to fetch it from.
    pub path: String,
    /// Name on the storage. If not set, the last part of `path`.
    #[schemars(transform = check(is_file_name))]
    file_name: Option<String>,
    /// SHA-256 that the file must have. Set it to `filesha256(...)` to upload again whenever the
    /// contents change.
    checksum: Option<String>,
    /// Changing this uploads the file again.
    #[serde(default)]
    changed: bool,
    /// Accepts any TLS certificate from an HTTPS address.
    #[serde(default)]
    insecure: bool,
    /// Oldest TLS version to accept from an HTTPS address; 1.3 if not set.
    #[schemars(transform = one_of(&["", "1.0", "1.1", "1.2", "1.3"]))]
    min_tls: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SourceRaw {
    /// The file's contents.
    data: String,
    /// Name on the storage.
    #[schemars(transform = check(is_file_name))]
    pub file_name: String,
    /// Pads the contents with spaces to this many bytes.
    #[serde(default)]
    resize: u32,
}

/// Contents that are ready to be sent, as often as need be.
pub enum Contents {
    Text(String),
    /// The folder, if any, holds a download and goes with it.
    File {
        path: PathBuf,
        _folder: Option<TempDir>,
    },
}

/// What the source says of itself.
#[derive(Default)]
pub struct Facts {
    pub modified: Option<String>,
    pub size: Option<u64>,
    pub tag: Option<String>,
}

impl SourceRaw {
    pub fn contents(&self) -> Result<Contents> {
        let (length, wanted) = (self.data.len(), self.resize as usize);
        if (1..length).contains(&wanted) {
            let reason = format!("The data has {length} bytes, which is more than {wanted}.");
            return Err(Error::new(reason).at("source_raw.0.resize"));
        }
        Ok(Contents::Text(self.data.clone() + &" ".repeat(wanted.saturating_sub(length))))
    }
}

fn parse_url(path: &str) -> Option<Url> {
    Url::parse(path).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The last segment of a local path or a URL.
pub fn get_base_name(path: &str) -> String {
    match parse_url(path) {
        Some(url) => {
            let last = url.path().rsplit('/').next().unwrap_or_default();
            percent_decode_str(last).decode_utf8_lossy().into_owned()
        }
        None => Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

impl SourceFile {
    fn url(&self) -> Option<Url> {
        parse_url(&self.path)
    }

    /// The last part of `path`.
    pub fn own_name(&self) -> String {
        get_base_name(&self.path)
    }

    pub fn name(&self) -> String {
        self.file_name.clone().unwrap_or_else(|| self.own_name())
    }

    fn http(&self, client: &Client) -> Http {
        let tls = Tls::new(self.min_tls.as_deref(), self.insecure);
        let in_sandbox = client.realm.is_sandbox();
        Http::new(&client.realm, move |builder| {
            let builder = tls.apply(builder);
            // A redirect could lead out of the sandbox.
            if in_sandbox { builder } else { builder.redirect(redirect::Policy::default()) }
        })
    }

    fn is_out_of_reach(&self, client: &Client) -> bool {
        client.realm.is_sandbox() && self.url().is_some_and(|it| it.host_str() != Some("127.0.0.1"))
    }

    /// Fetches the file if need be, and holds it to its checksum.
    pub async fn contents(&self, client: &Client, call: &Call) -> Result<Contents> {
        if self.is_out_of_reach(client) {
            let detail = "An uploaded file stands in for it, and its checksum is not checked.";
            call.warn_at("source_file".into(), "The sandbox downloads nothing", detail);
            return Ok(Contents::Text("simulated".to_owned()));
        }
        let contents = match self.url() {
            None => Contents::File { path: PathBuf::from(&self.path), _folder: None },
            Some(url) => {
                let parent = &client.temporary_folder;
                let folder = TempDir::with_prefix_in("ironbridge-", parent).map_err(|error| {
                    Error::new(format!("Cannot write to {}: {error}.", parent.display())).next_step(
                        "Set the provider's `tmp_dir` to a folder with room for the file.",
                    )
                })?;
                let path = folder.path().join("download");
                stream::download(&self.http(client), call, |it| it.get(url.clone()), false, &path)
                    .await?;
                Contents::File { path, _folder: Some(folder) }
            }
        };
        // Opened even without a checksum, so that a missing file fails before anything is written.
        let reader = contents.reader().await?;
        if let Some(expected) = &self.checksum {
            let actual = call.waiting_for("the checksum", sha256(reader)).await?;
            let actual = actual.map_err(|error| Error::new(format!("Cannot read it: {error}.")))?;
            if !actual.eq_ignore_ascii_case(expected.trim()) {
                return Err(Error::new(format!("The file's SHA-256 is {actual}, not {expected}.")));
            }
        }
        Ok(contents)
    }

    /// `None` if the source cannot be reached, as from a machine that only plans.
    pub async fn facts(&self, client: &Client, call: &Call) -> Option<Facts> {
        let date = |time: SystemTime| humantime::format_rfc3339_seconds(time).to_string();
        let Some(url) = self.url() else {
            let file = tokio::fs::metadata(&self.path).await.ok()?;
            let since = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            let tag = Some(format!("{:x}-{:x}", since.as_secs(), file.len()));
            return Some(Facts {
                modified: Some(date(UNIX_EPOCH + since)),
                size: Some(file.len()),
                tag,
            });
        };
        let http = self.http(client);
        let request = http.client().ok()?.head(url).timeout(HEAD_TIMEOUT).build();
        let reply = http.send(call, Effect::Read, request).await.ok()?;
        let header = |name| reply.headers.get(name).and_then(|value| value.to_str().ok());
        reply.status.is_success().then(|| Facts {
            modified: header(LAST_MODIFIED)
                .and_then(|it| httpdate::parse_http_date(it).ok())
                .map(date),
            size: header(CONTENT_LENGTH).and_then(|size| size.parse().ok()),
            tag: header(ETAG).and_then(|tag| tag.split('"').nth(1)).map(str::to_owned),
        })
    }
}

impl Contents {
    pub async fn reader(&self) -> Result<Box<dyn AsyncRead + Send + Unpin>> {
        match self {
            Self::Text(text) => Ok(Box::new(Cursor::new(text.clone()))),
            Self::File { path, .. } => Ok(Box::new(stream::open_file(path).await?.0)),
        }
    }

    /// As part of a form. Its length is known, since Proxmox takes no chunks.
    pub async fn part(&self) -> Result<Part> {
        match self {
            Self::Text(text) => Ok(Part::text(text.clone())),
            Self::File { path, .. } => {
                let (body, length) = stream::file_body(path, |_| {}).await?;
                Ok(Part::stream_with_length(body, length))
            }
        }
    }
}

async fn sha256(mut reader: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let (mut digest, mut piece) = (Context::new(&SHA256), vec![0; 256 << 10]);
    while let length @ 1.. = reader.read(&mut piece).await? {
        digest.update(&piece[..length]);
    }
    Ok(hex::encode(digest.finish()))
}
