//! Uploads and downloads. Nothing is fetched: every URL stands for a file whose size follows from
//! the URL, except that a host in `.invalid` does not exist. A file's checksum is the one claimed.

use http::{Method, StatusCode};
use serde_json::json;

use super::{CONTENT, Contents, files::format_of, path_of, storage_param};
use crate::{
    proxmox::{
        error::{Error, Result, fail},
        guest::node_param,
        route::{Context, Outcome, Route},
        schema::{Param, Params},
        task::Task,
        volumes::Volume,
        wire::Sent,
    },
    server::Call,
};

/// Proxmox's server saves an upload under such a name and passes that on. Here the name itself
/// holds what is kept of the file: its size and digest, in hexadecimal.
const SAVED_AS: &str = "/var/tmp/pveupload-";
const SIZE_DIGITS: usize = 16;

pub fn routes() -> Vec<Route> {
    let algorithms = &["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
    let file = || {
        [
            node_param(),
            storage_param().required(),
            Param::choice("content", &["iso", "vztmpl", "import"]).of_format(CONTENT).required(),
            Param::string("filename").max_length(255).required(),
            Param::string("checksum").requires("checksum-algorithm"),
            Param::choice("checksum-algorithm", algorithms).requires("checksum"),
        ]
    };
    let url = || {
        [
            Param::string("url").pattern("https?://.*").required(),
            Param::boolean("verify-certificates"),
        ]
    };
    vec![
        Route::new(Method::POST, "/nodes/{node}/storage/{storage}/upload", upload)
            .takes(file())
            .takes([Param::string("tmpfilename").pattern("/var/tmp/pveupload-[0-9a-f]+")]),
        Route::new(Method::POST, "/nodes/{node}/storage/{storage}/download-url", download)
            .takes(file())
            .takes(url())
            .takes([Param::string("compression")]),
        Route::new(Method::GET, "/nodes/{node}/query-url-metadata", metadata)
            .takes([node_param()])
            .takes(url()),
    ]
}

/// The parameters in a multipart body, whose last part must be the file.
pub fn decode_upload(call: &Call, boundary: &str) -> Result<Sent> {
    let malformed = || Error::Http(StatusCode::NOT_IMPLEMENTED, "upload failed".to_owned());
    let start = call.body.as_ref().unwrap_or(&call.start_of_large_body);
    let find = |from: usize, text: &str| {
        let found = start[from..].windows(text.len()).position(|it| it == text.as_bytes());
        found.map(|at| from + at).ok_or_else(malformed)
    };
    let (mut sent, mut at) = (Sent::new(), 0);
    let file_start = loop {
        let value_start = find(at, "\r\n\r\n")? + 4;
        let head = String::from_utf8_lossy(&start[at..value_start]);
        let quoted = |key: &str| Some(head.split_once(key)?.1.split('"').next()?.to_owned());
        let name = quoted("; name=\"").ok_or_else(malformed)?;
        if let Some(file_name) = quoted("; filename=\"") {
            sent.insert(name, vec![file_name]);
            break value_start;
        }
        at = find(value_start, &format!("\r\n--{boundary}"))?;
        sent.insert(name, vec![String::from_utf8_lossy(&start[value_start..at]).into_owned()]);
    };
    let length: Option<usize> = call.header("content-length").and_then(|text| text.parse().ok());
    let around = file_start + format!("\r\n--{boundary}--\r\n").len();
    let size = length.and_then(|length| length.checked_sub(around)).ok_or_else(malformed)?;
    // Of a large file only the start is at hand.
    let mut contents = Contents::default();
    contents.add(&start[file_start..start.len().min(file_start + size)]);
    let saved = format!("{SAVED_AS}{size:0SIZE_DIGITS$x}{}", contents.sha256());
    sent.insert("tmpfilename".to_owned(), vec![saved]);
    Ok(sent)
}

/// The id of the file that a request would make, and an empty volume for it.
fn target(context: &Context, params: &mut Params) -> Result<(String, Volume)> {
    let (name, content) = (params.take("storage"), params.take("content"));
    let storage = context.cluster.storages.get(&name)?;
    if storage.path.is_none() {
        fail!("can't upload to storage type '{}', not a file based storage!", storage.kind);
    }
    if !storage.content.contains(&content) {
        fail!("storage '{name}' is not configured for content-type '{content}'");
    }
    let given = params.take("filename");
    let safe = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    let file =
        String::from_iter(given.rsplit(['/', '\\']).next().unwrap_or_default().chars().map(safe));
    let complaint = match content.as_str() {
        "import" => "invalid filename or wrong extension",
        _ => "wrong file extension",
    };
    let format =
        format_of(&content, &file).ok_or_else(|| Error::parameter("filename", complaint))?;
    Ok((format!("{name}:{content}/{file}"), Volume { content, format, ..Volume::default() }))
}

fn upload(context: &Context, mut params: Params) -> Result<Outcome> {
    let (node, (id, volume)) = (params.take("node"), target(context, &mut params)?);
    if params.text("checksum").is_some() {
        return Err(Error::not_simulated("The checksum of an upload"));
    }
    let saved = params.take("tmpfilename");
    let kept = saved.strip_prefix(SAVED_AS).and_then(|kept| kept.split_at_checked(SIZE_DIGITS));
    let Some((size, digest)) = kept else { fail!("missing temporary file name") };
    let size = u64::from_str_radix(size, 16).unwrap_or_default();
    let volume = Volume { size, serial: digest.to_owned(), ..volume };
    let copy =
        move |cluster: &mut crate::proxmox::Cluster| cluster.storages.put(&node, &id, volume);
    // The node that was asked makes the copy, wherever it goes.
    let asked = context.cluster.nodes.first().cloned().unwrap_or_default();
    Ok(Outcome::Task(Task::new(&asked, "imgcopy", "", copy)))
}

/// From 64 to 320 MiB; `None` if the host does not exist.
fn size_at(url: &str) -> Option<u64> {
    let host = url.split('/').nth(2)?.split(':').next()?;
    let mebibytes = 64 + u64::from(url.bytes().fold(0, u8::wrapping_add));
    (!host.ends_with(".invalid")).then_some(mebibytes << 20)
}

fn download(context: &Context, mut params: Params) -> Result<Outcome> {
    let (node, (id, volume)) = (params.take("node"), target(context, &mut params)?);
    let path = path_of(&context.cluster.storages, &id)?;
    let name = id.rsplit('/').next().unwrap_or_default().to_owned();
    let task = Task::new(&node.clone(), "download", name, move |cluster| {
        let is_packed = params.text("compression").is_some();
        if is_packed && volume.content != "iso" {
            fail!("decompression not supported for {}", volume.content);
        }
        let expected = params.take("checksum").to_lowercase();
        match cluster.storages.volume(&node, &id) {
            Some(_) if expected.is_empty() => fail!("refusing to override existing file '{path}'"),
            Some(Volume { serial, .. }) if *serial == expected => return Ok(()),
            Some(Volume { serial, .. }) => {
                fail!("checksum mismatch: got '{serial}' != expect '{expected}', aborting")
            }
            None => {}
        }
        let Some(size) = size_at(&params.take("url")) else {
            fail!("download failed: exit code 4")
        };
        let size = if is_packed { size * 3 } else { size };
        let serial = if expected.is_empty() { uuid::Uuid::new_v4().to_string() } else { expected };
        cluster.storages.put(&node, &id, Volume { size, serial, ..volume })
    });
    Ok(Outcome::Task(task))
}

fn metadata(_: &Context, mut params: Params) -> Result<Outcome> {
    let url = params.take("url");
    let Some(size) = size_at(&url) else {
        fail!("invalid server response: '500 Can't connect (Name or service not known)'")
    };
    let mut found = json!({ "size": size, "mimetype": "application/octet-stream" });
    let name = url.split('?').next().and_then(|path| path.rsplit('/').next());
    if let Some(name) = name.filter(|name| !name.is_empty()) {
        found["filename"] = name.into();
    }
    Ok(Outcome::Data(found))
}
