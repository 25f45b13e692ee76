//! Makes a container as a copy of another.

use ironbridge_core::prelude::*;

use super::Container;
use super::volumes::Disk;
use crate::client::{ApiError, Entry, Form, Lock};
use crate::guest::description::Mark;
use crate::guest::options::{family, requiring};
use crate::guest::{CloneRoute, CreateError, Guest};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["vm_id"]))]
pub struct CloneFrom {
    /// The template or stopped container to copy.
    #[schemars(range(min = 100, max = 999_999_999))]
    vm_id: u32,
    /// Node that has it. If not set, it is looked for.
    node_name: String,
    /// Storage for the volumes of a full clone. If not set, that of `disk`, or else the source's.
    datastore_id: String,
    /// Copies the volumes. Otherwise they rest on those of the source, which must be a template
    /// that Proxmox has converted, and must then stay.
    #[schemars(transform = same_if(|ours, theirs| *ours == Value::Bool(true) && theirs.is_null()))]
    full: bool,
}

impl Default for CloneFrom {
    fn default() -> Self {
        Self { vm_id: 0, node_name: String::new(), datastore_id: String::new(), full: true }
    }
}

impl CloneFrom {
    /// Makes `guest`, on the node that it names.
    pub async fn make(
        &self,
        guest: &mut Guest<'_>,
        call: &Call,
        planned: &Container,
    ) -> Result<()> {
        let target = guest.node.clone();
        let node = if self.node_name.is_empty() { &target } else { &self.node_name };
        let mut source = Guest { node: node.clone(), id: self.vm_id, ..guest.clone() };
        // Proxmox locks the source while it copies, even a template, and refuses other clones.
        let turn = guest.client.turn(call, &Lock::Guest(source.id)).await?;
        let original = source.find_for_cloning(call).await?;
        let storage = self.storage(&original, planned)?;
        let (mark, some) =
            (Mark::new(), |text: &str| Some(text.to_owned()).filter(|it| !it.is_empty()));
        let description = some(&planned.description).or(original.text("description"));
        let form = Form::default()
            .with("full", u8::from(self.full))
            .with("description", mark.added_to(&description.unwrap_or_default()))
            .with_some(
                "hostname",
                planned.initialization.as_ref().and_then(|it| some(&it.hostname)),
            )
            .with_some("pool", some(&planned.pool_id))
            .with_some("storage", storage.as_ref());

        // With a `storage`, Proxmox does not check where the originals are.
        let storages = match storage {
            Some(_) => Some(Vec::new()),
            None => original.get("digest").map(|_| get_storages(&original)),
        };
        let route = source.get_clone_route(call, &target, storage.as_deref(), storages).await?;
        if route != CloneRoute::ViaSourceNode {
            let form =
                form.clone().with_some("target", Some(&target).filter(|it| **it != source.node));
            match copy(guest, call, &source, &form, &mark).await {
                Err(CreateError::Rejected(_)) if route == CloneRoute::Unknown => {}
                copied => return Ok(copied?),
            }
        }
        guest.node = source.node.clone();
        copy(guest, call, &source, &form, &mark).await?;
        drop(turn);
        guest.migrate(call, &target, Form::default()).await
    }

    /// The storage to ask for. Refuses a clone that every later plan would have to replace.
    fn storage(&self, original: &Entry, planned: &Container) -> Result<Option<String>> {
        let chosen = Some(self.datastore_id.clone()).filter(|it| !it.is_empty());
        let Some(root) = Disk::read(original)? else { return Ok(chosen) };
        if planned.unprivileged && original.flag("unprivileged") != Some(true) {
            let reason = "The clone of a privileged container is privileged too.";
            return Err(Error::new(reason).at("unprivileged"));
        }
        let Some(disk) = &planned.disk else { return Ok(chosen) };
        disk.check_size(original, true)?;
        match chosen.as_ref().unwrap_or(&root.datastore_id) {
            storage if *storage == disk.datastore_id => Ok(chosen),
            _ if chosen.is_none() && self.full => Ok(Some(disk.datastore_id.clone())),
            storage => Err(Error::new(format!("The clone's disk would be on {storage}."))
                .at("disk.0.datastore_id")
                .next_step("Name that storage in `disk` too.")),
        }
    }
}

async fn copy(
    guest: &mut Guest<'_>,
    call: &Call,
    source: &Guest<'_>,
    form: &Form,
    mark: &Mark,
) -> Result<(), CreateError> {
    let (path, chosen_id) = (source.path("clone").map_err(CreateError::Other)?, guest.id);
    let mut unexplained_rejection = None;
    loop {
        guest.id = chosen_id;
        let form = |id| form.clone().with("newid", id);
        let created = guest.create(call, (&source.node, &path), form, |it| mark.is_on(it)).await;
        let error = match created {
            Err(CreateError::Rejected(error)) if error.is_rejection() => error,
            created => return created,
        };
        let config = source.config(call).await.ok().flatten().unwrap_or_default();
        if config.text("lock").as_deref() == Some("disk") {
            // Another run is cloning it.
            source.wait_until_unlocked(call).await.map_err(CreateError::Other)?;
            unexplained_rejection = None;
        } else if let Some(first) = unexplained_rejection.replace(error) {
            // The one retry covers a lock that was released just after the rejection.
            return Err(CreateError::Rejected(first));
        }
    }
}

/// The storages of a container's volumes.
fn get_storages(config: &Entry) -> Vec<String> {
    let keys = config.keys().filter(|key| matches!(family(key), "rootfs" | "mp"));
    let get_storage = |key| {
        let volume = config.properties(key, "volume")?;
        Some(volume.text("volume")?.split_once(':')?.0.to_owned())
    };
    keys.filter_map(get_storage).collect()
}
