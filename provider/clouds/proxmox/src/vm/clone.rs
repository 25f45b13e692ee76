//! Makes a VM as a copy of another.

use ironbridge_core::Locks;
use ironbridge_core::prelude::*;

use super::drive::{Kind, Volume};
use super::model::Vm;
use super::options::requiring;
use crate::client::{Client, Entry, Form, Lock};
use crate::guest::description::{Mark, tidy};
use crate::guest::{CloneRoute, CreateError, Guest};

/// Each clone takes its datastore's lock, and gives up on it after ten seconds. This is Terraform's
/// own limit; Pulumi would start many more.
const CLONES_PER_DATASTORE: usize = 10;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["vm_id"]))]
pub struct CloneFrom {
    /// The template or VM to copy.
    #[schemars(range(min = 100, max = 999_999_999))]
    vm_id: u32,
    /// Node that has it. If not set, it is looked for.
    node_name: String,
    /// Datastore for the disks of a full clone. If not set, each stays on that of its original.
    datastore_id: String,
    /// Copies the disks. Otherwise they rest on those of the template, which must then stay.
    full: bool,
    /// How often to try if the copying fails. A wait for a lock does not count.
    retries: u32,
}

impl Default for CloneFrom {
    fn default() -> Self {
        let [node_name, datastore_id] = Default::default();
        Self { vm_id: 0, node_name, datastore_id, full: true, retries: 1 }
    }
}

impl CloneFrom {
    /// Makes `guest`, on the node that it names.
    pub async fn make(&self, guest: &mut Guest<'_>, call: &Call, vm: &Vm) -> Result<()> {
        let (client, target) = (guest.client, guest.node.clone());
        let node = if self.node_name.is_empty() { &target } else { &self.node_name };
        let mut source = Guest { node: node.clone(), id: self.vm_id, ..guest.clone() };
        let original = source.find_for_cloning(call).await?;
        let description = match tidy(&vm.description) {
            inherited if inherited.is_empty() => original.text("description").unwrap_or_default(),
            own => own,
        };
        let mark = Mark::new();
        let some = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let form = Form::default()
            .with("full", u8::from(self.full))
            .with("description", mark.added_to(&description))
            .with_some("name", some(&vm.name))
            .with_some("pool", some(&vm.pool_id))
            .with_some("storage", some(&self.datastore_id));

        let turn = self.turn(client, call, &source, &original).await?;
        let storages = original.get("digest").map(|_| get_storages(&original));
        let target_storage = some(&self.datastore_id);
        let route =
            source.get_clone_route(call, &target, target_storage.as_deref(), storages).await?;
        if route != CloneRoute::ViaSourceNode {
            let form =
                form.clone().with_some("target", Some(&target).filter(|it| **it != source.node));
            match self.copy(guest, call, &source, &form, &mark).await {
                Err(CreateError::Rejected(_)) if route == CloneRoute::Unknown => {}
                copied => return Ok(copied?),
            }
        }
        guest.node = source.node.clone();
        self.copy(guest, call, &source, &form, &mark).await?;
        drop(turn);
        let options = Form::default().with("with-local-disks", 1);
        guest.migrate(call, &target, options.with_some("targetstorage", target_storage)).await
    }

    async fn copy(
        &self,
        guest: &mut Guest<'_>,
        call: &Call,
        source: &Guest<'_>,
        form: &Form,
        mark: &Mark,
    ) -> Result<(), CreateError> {
        let (path, chosen_id) = (source.path("clone").map_err(CreateError::Other)?, guest.id);
        let is_ours = |config: &Entry| mark.is_on(config);
        let mut tries = 0;
        loop {
            tries += 1;
            guest.id = chosen_id;
            let form = |id| form.clone().with("newid", id);
            match guest.create(call, (&source.node, &path), form, is_ours).await {
                Err(CreateError::RolledBack(_)) if tries < self.retries => {}
                created => return created,
            }
        }
    }

    /// Waits until the source and the datastore can take another clone.
    async fn turn(
        &self,
        client: &Client,
        call: &Call,
        source: &Guest<'_>,
        original: &Entry,
    ) -> Result<impl Send + use<>> {
        // A VM that runs is locked by whoever clones it. A template never runs.
        let is_template = original.flag("template") == Some(true);
        let lock = if is_template { Lock::None } else { Lock::Guest(source.id) };
        let source_turn = client.turn(call, &lock).await?;
        let first_disk = Volume::all(original).into_iter().find(|it| it.kind() == Kind::Disk);
        let datastore = match self.datastore_id.as_str() {
            "" => first_disk.as_ref().map_or("", Volume::datastore),
            chosen => chosen,
        };
        let name = format!("datastore {datastore} on {}", source.node);
        let queues = client.kept.of::<Self, Locks>();
        let place = queues.take_one_of(call, &name, CLONES_PER_DATASTORE).await?;
        Ok((source_turn, place))
    }
}

/// The storages of a VM's volumes, including the images in its CD-ROM drives.
fn get_storages(config: &Entry) -> Vec<String> {
    let firmware = ["efidisk0", "tpmstate0"].into_iter().filter_map(|key| Volume::at(config, key));
    let volumes = Volume::all(config).into_iter().chain(firmware);
    volumes.map(|volume| volume.datastore().to_owned()).filter(|name| !name.is_empty()).collect()
}
