//! Where a file is on a storage, whether it is there, and its removal.

use std::collections::HashMap;

use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;
use tokio::sync::Mutex;

use crate::client::{ApiError, Client, Entry, Form, Lock, error_text, node_path};
use crate::inventory::get_privilege;

pub const IMPORT_FORMS: &[&str] = &["{node_name}/{datastore_id}:{content_type}/{file_name}"];
pub const TAKEN_BY_THE_API: [&str; 3] = ["iso", "vztmpl", "import"];
const WRITER: &str = "writer";

pub struct Place {
    pub node: String,
    pub storage: String,
    pub content: String,
    pub name: String,
}

/// For each file that this provider has written, a mark of the resource that did so last.
type Writers = Mutex<HashMap<String, String>>;

impl Place {
    /// The file `STORAGE:CONTENT/NAME` on `node`.
    pub fn new(node: &str, id: &str) -> Result<Self> {
        let parts =
            id.split_once(':').and_then(|(storage, rest)| Some((storage, rest.split_once('/')?)));
        let (storage, (content, name)) = parts.unwrap_or_default();
        let [node, storage, content, name] = [node, storage, content, name].map(str::to_owned);
        if [&node, &storage, &content, &name].iter().any(|part| part.is_empty())
            || storage.contains('/')
        {
            return Err(Error::new("A file's import id reads like pve1/local:iso/debian.iso."));
        }
        Ok(Self { node, storage, content, name })
    }

    /// The place of a resource. An import has no `node` yet, and its `id` starts with one.
    pub fn of(node: Option<&str>, id: &str) -> Result<Self> {
        let (node, id) = node.map_or_else(|| split_import_id(id), |node| (node, id));
        Self::new(node, id)
    }

    pub fn id(&self) -> String {
        format!("{}:{}/{}", self.storage, self.content, self.name)
    }

    pub fn import_id(&self) -> String {
        format!("{}/{}", self.node, self.id())
    }

    /// The API's path of `leaf` below the storage.
    pub fn path(&self, leaf: &str) -> Result<String> {
        node_path(&self.node, &format!("storage/{}/{leaf}", path_segment(&self.storage)?))
    }

    fn own_path(&self) -> Result<String> {
        self.path(&format!("content/{}", path_segment(&self.id())?))
    }

    /// The files of this kind on the storage that the user may see.
    pub async fn neighbours(&self, client: &Client, call: &Call) -> Result<Vec<Entry>> {
        let query = Form::default().with("content", &self.content);
        client.get(call, &self.path("content")?, &query).await
    }

    /// The file's size in bytes, or `None` if it is not there.
    pub async fn size(&self, client: &Client, call: &Call) -> Result<Option<u64>> {
        let id = self.id();
        let all = || async {
            let files = self.neighbours(client, call).await?;
            files
                .iter()
                .map(|file| Ok((file.required("volid")?, size_in(file))))
                .collect::<Result<HashMap<_, _>>>()
        };
        let one = || async {
            match all().await.map(|mut sizes| sizes.remove(&id)) {
                // The list leaves out what the user may not see, without a word.
                Ok(None) => self.size_by_name(client, call).await,
                Err(error)
                    if error.is_rejection() && self.is_storage_missing(client, call).await =>
                {
                    Ok(None)
                }
                listed => listed,
            }
        };
        let batch = client.kept.named::<Self, Batch<u64>>(&self.path(&self.content)?);
        batch.read(call, &id, one, |_| async { all().await.map(Some) }).await
    }

    async fn size_by_name(&self, client: &Client, call: &Call) -> Result<Option<u64>> {
        let error = match client.get(call, &self.own_path()?, &Form::default()).await {
            Ok(file) => return Ok(Some(size_in(&file))),
            Err(error) => error,
        };
        if error_text::is_empty_volume(&error) {
            Ok(Some(0))
        } else if error_text::is_invalid_volume_name(&error) {
            Err(error
                .next_step(format!("Give the file an extension that suits `{}`.", self.content)))
        } else if !error.is_rejection() {
            Err(error)
        } else if self.is_list_complete(client, call).await? {
            Ok(None)
        } else {
            Err(error.next_step(format!(
                "Grant Datastore.Allocate on /storage/{}. Without it, Proxmox hides `{}` files.",
                self.storage, self.content
            )))
        }
    }

    /// Whether the storage's list has every file of this content type.
    async fn is_list_complete(&self, client: &Client, call: &Call) -> Result<bool> {
        if TAKEN_BY_THE_API.contains(&self.content.as_str()) {
            return Ok(true);
        }
        let path = format!("/storage/{}", self.storage);
        Ok(get_privilege(client, call, &path, &["Datastore.Allocate"]).await?.is_some())
    }

    /// Whether the cluster lacks the storage, after Proxmox has rejected a list of its content.
    /// That request passed its permission check, so the list of storages would include it.
    async fn is_storage_missing(&self, client: &Client, call: &Call) -> bool {
        let storages = client.get::<Vec<Entry>>(call, "storage", &Form::default()).await;
        let is_other = |entry: &Entry| entry.text("storage").is_some_and(|it| it != self.storage);
        storages.is_ok_and(|storages| storages.iter().all(is_other))
    }

    /// The size of a file that was just made. A shared storage may take a moment to show it.
    pub async fn size_when_shown(&self, client: &Client, call: &Call) -> Result<u64> {
        let look = || self.size(client, call);
        let (what, call) = (format!("{} to appear", self.id()), call.for_recovery());
        call.poll(&what, crate::client::SLOWEST_POLL, look).await
    }

    /// Records that the resource has made this file, or is making it.
    pub async fn claim(&self, client: &Client, call: &Call) {
        let mark = call.recall(WRITER).unwrap_or_else(|| fastrand::u64(..).to_string());
        call.created(self.id());
        call.remember(WRITER, Some(mark.clone()));
        client.kept.of::<Self, Writers>().lock().await.insert(self.import_id(), mark);
    }

    /// Makes an imported resource the owner of the file, whoever wrote it.
    pub async fn adopt(&self, client: &Client, call: &Call) {
        call.remember(WRITER, self.last_writer(client).await);
    }

    async fn last_writer(&self, client: &Client) -> Option<String> {
        client.kept.of::<Self, Writers>().lock().await.get(&self.import_id()).cloned()
    }

    /// Removes a resource's file, unless its successor has just been written over it, as happens
    /// under `create_before_destroy`.
    pub async fn release(&self, client: &Client, call: &Call) -> Result<()> {
        match self.last_writer(client).await {
            Some(writer) if call.recall(WRITER).as_ref() != Some(&writer) => Ok(()),
            _ => self.remove(client, call).await,
        }
    }

    pub async fn remove(&self, client: &Client, call: &Call) -> Result<()> {
        let (path, form) = (self.own_path()?, Form::default());
        // Proxmox only warns of a file that is not there, so this may be sent twice.
        let attempt = || client.run(call, Lock::None, Method::DELETE, &path, &form);
        match call.retry(Effect::Repeatable, attempt).await {
            Err(error) if !matches!(self.size(client, call).await, Ok(None)) => Err(error),
            _ => Ok(()),
        }
    }
}

/// The node, and the id of the file.
pub fn split_import_id(given: &str) -> (&str, &str) {
    given.split_once('/').unwrap_or_default()
}

pub fn size_in(file: &Entry) -> u64 {
    file.parsed("size").unwrap_or_default()
}

/// The name under which Proxmox stores an upload or download that is called `name`.
pub fn stored_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    last.replace(|c| !is_safe(c), "_")
}

/// For `check`: a name, and no path that could lead out of the storage's folder.
pub fn is_file_name(name: &str) -> Result<(), String> {
    match name.contains('/') || name.contains(char::is_control) || matches!(name, "." | "..") {
        true => Err("must be a file's name, with no `/` or control character".to_owned()),
        false => Ok(()),
    }
}
