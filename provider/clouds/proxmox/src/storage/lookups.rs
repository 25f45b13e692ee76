//! Look-ups of storages and of one file.

use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::place::{Place, size_in};
use crate::client::{Client, Entry, Form, node_path};
use crate::names::short_and_long;

/// Lists the storages of a node that the user may see, by name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Datastores {
    /// Node whose storages to list.
    node_name: String,
    /// Narrows the list.
    #[schemars(transform = nested_attribute)]
    filters: Option<Filters>,
    /// The storages that were found.
    #[schemars(transform = nested_attribute, transform = computed)]
    datastores: Option<Vec<Datastore>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Filters {
    /// Only storages that allow one of these, such as `images` or `snippets`.
    content_types: Option<BTreeSet<String>>,
    /// Only the storage of this name.
    id: Option<String>,
    /// Only storages that are shared with this other node.
    target: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Datastore {
    /// Name of the storage.
    id: String,
    /// The node that was asked.
    node_name: String,
    /// Its kind, such as `dir`, `lvmthin` or `nfs`.
    r#type: String,
    /// What it may hold.
    #[schemars(transform = output)]
    content_types: Option<BTreeSet<String>>,
    /// Whether the node can use it now.
    active: Option<bool>,
    /// Whether it is switched on for the node.
    enabled: Option<bool>,
    /// Whether other nodes see the same contents.
    shared: Option<bool>,
    /// Bytes that are free.
    space_available: Option<u64>,
    /// Bytes in all.
    space_total: Option<u64>,
    /// Bytes in use.
    space_used: Option<u64>,
    /// The share in use, from 0 to 1.
    space_used_fraction: Option<f64>,
}

#[async_trait]
impl DataSource for Datastores {
    type Client = Client;

    fn definition() -> Definition {
        short_and_long("storages", "datastores", "getDatastores")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let Filters { content_types, id, target } = self.filters.as_ref().unwrap_or(&Filters::NONE);
        let content = Vec::from_iter(content_types.iter().flatten().map(String::as_str)).join(",");
        let query = (Form::default().with_some("storage", id.as_ref()))
            .with_some("target", target.as_ref())
            .with_some("content", Some(content).filter(|content| !content.is_empty()));
        let mut found: Vec<Entry> =
            client.get(call, &node_path(&self.node_name, "storage")?, &query).await?;
        found.sort_by_key(|storage| storage.text("storage"));
        let read = |storage: &Entry| {
            Ok(Datastore {
                id: storage.required("storage")?,
                node_name: self.node_name.clone(),
                r#type: storage.required("type")?,
                content_types: Some(storage.list("content").into_iter().collect()),
                active: storage.flag("active"),
                enabled: storage.flag("enabled"),
                shared: storage.flag("shared"),
                space_available: storage.parsed("avail"),
                space_total: storage.parsed("total"),
                space_used: storage.parsed("used"),
                space_used_fraction: storage.parsed("used_fraction"),
            })
        };
        let datastores = Some(found.iter().map(read).collect::<Result<_>>()?);
        Ok(Self { datastores, ..self })
    }

    fn id(&self) -> String {
        self.node_name.clone()
    }
}

impl Filters {
    const NONE: Self = Self { content_types: None, id: None, target: None };
}

/// Finds a file on a storage by its name. Its `id` is what guests refer to it by.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FileLookup {
    /// Node that sees the file.
    #[schemars(length(min = 1))]
    node_name: String,
    /// Storage that holds it.
    #[schemars(length(min = 1))]
    datastore_id: String,
    /// Kind of file.
    #[schemars(transform = one_of(&["backup", "images", "import", "iso", "rootdir", "snippets", "vztmpl"]))]
    content_type: String,
    /// Its name.
    #[schemars(length(min = 1))]
    file_name: String,
    /// Its format, such as `iso`, `qcow2` or `tzst`.
    #[schemars(transform = output)]
    file_format: Option<String>,
    /// Its size in bytes.
    #[schemars(transform = output)]
    file_size: Option<u64>,
    /// The guest that a disk or backup belongs to.
    #[schemars(transform = output)]
    vmid: Option<u32>,
    #[serde(skip)]
    volume: String,
}

#[async_trait]
impl DataSource for FileLookup {
    type Client = Client;

    fn definition() -> Definition {
        short_and_long("file", "file", "getFile")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let id = format!("{}:{}/{}", self.datastore_id, self.content_type, self.file_name);
        // A disk is in a folder that is named after its guest, or in none.
        let is_named = |file: &Entry| {
            let volume = file.text("volid").unwrap_or_default();
            volume
                .split_once('/')
                .or(volume.split_once(':'))
                .is_some_and(|it| it.1 == self.file_name)
        };
        let files = Place::new(&self.node_name, &id)?.neighbours(client, call).await?;
        let file = files.into_iter().find(is_named).ok_or_else(|| {
            Error::new(format!("Node {} lists no {id}.", self.node_name)).at("file_name").next_step(
                "Check the name. Seeing snippets takes Datastore.Allocate on the storage.",
            )
        })?;
        Ok(Self {
            file_format: file.text("format"),
            file_size: Some(size_in(&file)),
            vmid: file.number("vmid")?,
            volume: file.required("volid")?,
            ..self
        })
    }

    fn id(&self) -> String {
        self.volume.clone()
    }
}
