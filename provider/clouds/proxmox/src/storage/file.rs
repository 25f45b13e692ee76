//! A file that is sent from here: by the API where that takes it, else over SSH.

use std::time::Duration;

use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::multipart;

use super::place::{
    IMPORT_FORMS, Place, TAKEN_BY_THE_API, is_file_name, split_import_id, stored_name,
};
use super::source::{Contents, Facts, SourceFile, SourceRaw, get_base_name};
use crate::client::{Client, Entry, Form};
use crate::foresight::Needs;

/// Uploads a file to a storage: a cloud-init snippet, a hook script, an image, a template or a
/// backup. Snippets and backups need SSH access to the node.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// Node to send the file to.
    #[schemars(transform = replaces)]
    node_name: String,
    /// Storage to put the file on. It must keep files, and allow `content_type`.
    #[schemars(transform = replaces)]
    datastore_id: String,
    /// Kind of file. If not set, it follows from the extension of the source's name.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = one_of(&["backup", "iso", "snippets", "vztmpl", "import"]))]
    content_type: Option<String>,
    /// Takes the contents from a file or URL.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = exactly_one_of(&["source_file", "source_raw"]))]
    source_file: Option<SourceFile>,
    /// Gives the contents as text.
    #[schemars(transform = replaces, transform = not_read_back)]
    source_raw: Option<SourceRaw>,
    /// Permissions of a snippet or backup in octal, such as `0700` for a hook script.
    #[schemars(transform = replaces, transform = not_read_back, transform = check(is_mode))]
    file_mode: Option<String>,
    /// Writes over a file that is there already under this name, instead of failing.
    #[schemars(transform = local, transform = default_to(true))]
    overwrite: Option<bool>,
    /// How a snippet or backup travels: `stream` pipes it to `tee`, through sudo if need be, and
    /// `sftp` writes it with the SSH user's own rights.
    #[schemars(transform = local, transform = default_to("stream"))]
    #[schemars(transform = one_of(&["sftp", "stream"]))]
    upload_mode: Option<String>,
    /// Seconds that the upload may take.
    #[schemars(transform = local, transform = default_to(1800))]
    timeout_upload: Option<u32>,
    /// Name on the storage.
    #[schemars(transform = output)]
    file_name: Option<String>,
    /// When `source_file` was last changed.
    #[schemars(transform = output)]
    file_modification_date: Option<String>,
    /// Size of `source_file` in bytes.
    #[schemars(transform = output)]
    file_size: Option<u64>,
    /// Text that changes with `source_file`: a URL's ETag, or a file's time and size.
    #[schemars(transform = output)]
    file_tag: Option<String>,
}

fn mode(text: &str) -> Option<u32> {
    u32::from_str_radix(text, 8).ok().filter(|mode| (1..=0o7777).contains(mode))
}

fn is_mode(text: &str) -> Result<(), String> {
    mode(text).map(drop).ok_or_else(|| "must be permissions in octal, such as 0644".to_owned())
}

#[async_trait]
impl Resource for File {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let name = "proxmox_virtual_environment_file";
        Definition::new("file", name, "proxmoxve:index/fileLegacy:FileLegacy")
            .legacy()
            .imported_as(IMPORT_FORMS)
            .deletes_first()
    }

    /// The API renames what it stores, but SSH does not, and no route matches an id with a space.
    fn validate(config: &Value, problems: &mut Diagnostics) {
        let file = &config["source_file"][0];
        let base_name = file["path"].as_str().map(get_base_name);
        let (path, name) = match &file["file_name"] {
            _ if !file.is_set() => {
                ("source_raw.0.file_name", config["source_raw"][0]["file_name"].as_str())
            }
            unset if unset.is_zero() => ("source_file.0.path", base_name.as_deref()),
            name => ("source_file.0.file_name", name.as_str()),
        };
        let Some(name) = name.filter(|name| name.contains(|c: char| c.is_ascii_whitespace()))
        else {
            return;
        };
        let content = match &config["content_type"] {
            unset if unset.is_zero() => {
                base_name.as_deref().and_then(content_of).or(content_of(name))
            }
            content => content.as_str(),
        };
        if let Some(content) = content.filter(|content| !TAKEN_BY_THE_API.contains(content)) {
            let reason = format!(
                "names the file {name:?}, but Proxmox cannot read or delete a `{content}` file \
                 with a space in its name; set a `file_name` without one"
            );
            problems.refuse(path, reason);
        }
    }

    fn id_after_import(import_id: &str) -> &str {
        split_import_id(import_id).1
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        Needs::DATASTORE.check(client, call, proposal, findings).await
    }

    /// Code for it would need a source, and a wrong one would have the file replaced.
    async fn list(_: &Client, _: &Call) -> Result<Listing> {
        Ok(Listing::skipping("every uploaded file", "Proxmox does not record its source"))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let seconds = planned.timeout_upload.unwrap_or_default();
        let call = &call.with_timeout(Duration::from_secs(seconds.into()));
        let place = planned.place()?;
        let folder = folder(client, call, &place).await?;
        let was_there = place.size(client, call).await?.is_some();
        if was_there && planned.overwrite == Some(false) {
            return Err(Error::new(format!("{} is on the storage already.", place.id()))
                .next_step("Import it, or set `overwrite` to replace it.")
                .importable_as(place.import_id()));
        }
        let contents = match (&planned.source_file, &planned.source_raw) {
            (Some(file), _) => {
                file.contents(client, call).await.map_err(|it| it.at("source_file"))?
            }
            (_, raw) => raw.as_ref().ok_or_else(no_source)?.contents()?,
        };
        let send = || async {
            match &folder {
                Some(folder) => planned.copy(client, call, &place, folder, &contents).await,
                None => upload(client, call, &place, &contents).await,
            }
        };
        // Either way writes over what is there, so sending twice does no harm.
        let sent = call.retry(Effect::Repeatable, send).await;
        let left_a_part =
            async { matches!(place.size(client, &call.for_recovery()).await, Ok(Some(_))) };
        if sent.is_ok() || (!was_there && left_a_part.await) {
            place.claim(client, call).await;
        }
        sent?;
        if was_there {
            let detail = format!("{} was on the storage already.", place.id());
            call.warn("A file was overwritten", detail);
        }
        place.size_when_shown(client, call).await?;
        Ok(Self::found(client, call, &place, Some(&planned)).await)
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let place = Place::of(prior.map(|prior| prior.node_name.as_str()), id)?;
        if place.size(client, call).await?.is_none() {
            return Ok(None);
        }
        if prior.is_none() {
            place.adopt(client, call).await;
        }
        Ok(Some(Self::found(client, call, &place, prior).await))
    }

    /// Every other change replaces the file, so this only finishes an upload that broke off.
    async fn update(client: &Client, call: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        match call.is_unfinished() {
            true => Self::create(client, call, Self { overwrite: Some(true), ..planned }).await,
            false => Ok(planned),
        }
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        Place::new(&prior.node_name, id)?.release(client, call).await
    }
}

fn no_source() -> Error {
    Error::new("There is neither a `source_file` nor a `source_raw`.")
}

impl File {
    fn place(&self) -> Result<Place> {
        let (name, source) = match (&self.source_file, &self.source_raw) {
            (Some(file), _) => (file.name(), file.own_name()),
            (_, Some(raw)) => (raw.file_name.clone(), raw.file_name.clone()),
            _ => return Err(no_source()),
        };
        if name.is_empty() || is_file_name(&name).is_err() {
            return Err(Error::new(format!("{name:?} cannot be a file's name."))
                .next_step("Set `file_name` in the source's block."));
        }
        let content = self.content_type.as_deref().or(content_of(&source)).or(content_of(&name));
        let content = content.ok_or_else(|| {
            Error::new(format!("The name {source:?} does not tell what kind of file it is."))
                .at("content_type")
                .next_step("Set `content_type`.")
        })?;
        let name = if TAKEN_BY_THE_API.contains(&content) { stored_name(&name) } else { name };
        Place::new(&self.node_name, &format!("{}:{content}/{name}", self.datastore_id))
    }

    async fn copy(
        &self,
        client: &Client,
        call: &Call,
        place: &Place,
        folder: &str,
        contents: &Contents,
    ) -> Result<()> {
        let (shell, reader) = (client.shell(call, &place.node).await?, contents.reader().await?);
        let (path, mode) =
            (format!("{folder}/{}", place.name), self.file_mode.as_deref().and_then(mode));
        match self.upload_mode.as_deref() {
            Some("sftp") => shell.write_by_sftp(call, &path, mode, reader).await,
            _ => shell.write(call, &path, mode, reader).await,
        }
    }

    async fn found(client: &Client, call: &Call, place: &Place, known: Option<&Self>) -> Self {
        let facts = match known.and_then(|known| known.source_file.as_ref()) {
            Some(source) => source.facts(client, call).await,
            None => None,
        };
        let as_before = |known: &Self| Facts {
            modified: known.file_modification_date.clone(),
            size: known.file_size,
            tag: known.file_tag.clone(),
        };
        let facts = facts.or(known.map(as_before)).unwrap_or_default();
        Self {
            node_name: place.node.clone(),
            datastore_id: place.storage.clone(),
            content_type: Some(place.content.clone()),
            file_name: Some(place.name.clone()),
            file_modification_date: facts.modified,
            file_size: facts.size,
            file_tag: facts.tag,
            ..Self::default()
        }
    }
}

fn content_of(name: &str) -> Option<&'static str> {
    let endings: [(&str, &[&str]); 4] = [
        ("vztmpl", &[".tar.gz", ".tar.xz", ".tar.zst"]),
        ("import", &[".qcow2", ".raw", ".vmdk"]),
        ("iso", &[".iso", ".img"]),
        ("snippets", &[".yaml", ".yml"]),
    ];
    let name = name.to_lowercase();
    let fits = |(_, endings): &(&str, &[&str])| endings.iter().any(|it| name.ends_with(it));
    endings.into_iter().find(fits).map(|(content, _)| content)
}

/// The folder on the node for a file that the API does not take.
async fn folder(client: &Client, call: &Call, place: &Place) -> Result<Option<String>> {
    let Place { storage, content, .. } = place;
    if TAKEN_BY_THE_API.contains(&content.as_str()) {
        return Ok(None);
    }
    let path = format!("storage/{}", path_segment(storage)?);
    let defined: Entry = client.get(call, &path, &Form::default()).await?;
    let root = defined.text("path").filter(|_| defined.list("content").contains(content));
    let root = root.ok_or_else(|| {
        Error::new(format!("Storage {storage} is not set up to hold `{content}` as files."))
            .at("datastore_id")
            .next_step(
                "Add that to the content of a storage that keeps files, in Datacenter > Storage.",
            )
    })?;
    let chosen = defined.properties("content-dirs", "");
    let usual = if content == "backup" { "dump" } else { content };
    let below = chosen.as_ref().and_then(|folders| folders.text(content)).unwrap_or(usual);
    Ok(Some(format!("{}/{}", root.trim_end_matches('/'), below.trim_matches('/'))))
}

async fn upload(client: &Client, call: &Call, place: &Place, contents: &Contents) -> Result<()> {
    let form = || async {
        let file = contents.part().await?.file_name(place.name.clone());
        let file = file.mime_str("application/octet-stream").map_err(Error::new)?;
        // Proxmox reads the parts in this order.
        Ok(multipart::Form::new().text("content", place.content.clone()).part("filename", file))
    };
    client.upload(call, &place.path("upload")?, form).await?.wait(client, call).await
}
