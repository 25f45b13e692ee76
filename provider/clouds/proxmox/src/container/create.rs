//! Makes a container, and takes it to its first start.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

use super::idmap::IdMap;
use super::model::Setting;
use super::update::send;
use super::volumes::{self, MountPoint};
use super::{Container, network, system};
use crate::client::{Client, Entry, Form, node_path};
use crate::guest::description::{self, Mark};
use crate::guest::options::{Changes, family};
use crate::guest::{Guest, Kind, tags, within};

pub async fn create(client: &Client, call: &Call, planned: &Container) -> Result<Container> {
    let id = planned.vm_id.and_then(|id| id.try_into().ok()).unwrap_or_default();
    let mut guest = Guest::new(client, Kind::Container, &planned.node_name, id);
    let seconds =
        if planned.clone.is_some() { planned.timeout_clone } else { planned.timeout_create };
    let call = &within(call, seconds);
    // Trouble with SSH should show before there is a container to clean up.
    if !planned.idmap.is_empty() {
        client.shell(call, &guest.node).await.map_err(|error| error.at("idmap"))?;
    }
    match &planned.clone {
        Some(source) => source.make(&mut guest, call, planned).await?,
        None => unpack(&mut guest, call, planned).await?,
    }
    finish(&guest, call, planned).await
}

async fn unpack(guest: &mut Guest<'_>, call: &Call, planned: &Container) -> Result<()> {
    let (current, mark) = (&Entry::default(), Mark::new());
    let knows_host_managed = network::knows_host_managed(guest.client, call).await?;
    let form = |id| {
        let mut options = planned.options(Setting { id, current, knows_host_managed }, false);
        if tags::are_set_after_create(&planned.pool_id) {
            options.clear("tags");
        }
        let mut changes = Changes::default();
        options.write(&options.keys(), &[], &mut changes)?;
        planned.disk.clone().unwrap_or_default().write(current, &mut changes)?;
        MountPoint::write(current, (&[], &planned.mount_point), &mut changes)?;
        let variables = (&BTreeMap::new(), &planned.environment_variables);
        system::write_environment(current, variables, &mut changes);
        let form = (planned.initialization.clone().unwrap_or_default().with_login(changes.form))
            .with("vmid", id)
            .with("description", mark.added_to(&planned.description))
            .with("unprivileged", u8::from(planned.unprivileged))
            .with_some(
                "ostemplate",
                planned.operating_system.as_ref().map(|it| &it.template_file_id),
            )
            .with_some("pool", Some(&planned.pool_id).filter(|pool| !pool.is_empty()));
        Ok::<_, Error>(form)
    };
    // Whether there is a form does not depend on the id.
    form(guest.id)?;
    let (node, path) = (&planned.node_name, node_path(&planned.node_name, "lxc")?);
    let is_ours = |config: &Entry| mark.is_on(config);
    Ok(guest.create(call, (node, &path), |id| form(id).unwrap_or_default(), is_ours).await?)
}

/// Does whatever is still to do for a container that has been made.
pub async fn finish(guest: &Guest<'_>, call: &Call, planned: &Container) -> Result<Container> {
    let mut config: Entry = guest.get(call, "config").await?;
    let knows_host_managed = network::knows_host_managed(guest.client, call).await?;
    let is_adjusted = planned.clone.is_some() || call.is_unfinished();
    if is_adjusted && volumes::grow(guest, call, &config, planned).await? {
        config = guest.get(call, "config").await?;
    }
    let changes = |current: &Entry| {
        let mut changes = Changes::default();
        let setting = Setting { id: guest.id, current, knows_host_managed };
        let mut options = planned.options(setting, true);
        description::unmarked(current).iter().for_each(|own| options.set("description", own));
        let keys = if is_adjusted {
            options.keys()
        } else {
            ["description", "tags"].map(str::to_owned).into()
        };
        let actual = Container::from_config(current)?.options(setting, false);
        options.write_initial(&keys, &actual, &mut changes)?;
        if is_adjusted {
            planned.disk.iter().try_for_each(|disk| disk.write(current, &mut changes))?;
            MountPoint::write(current, (&[], &planned.mount_point), &mut changes)?;
            let variables = (&BTreeMap::new(), &planned.environment_variables);
            system::write_environment(current, variables, &mut changes);
        }
        Ok::<_, Error>(changes)
    };
    // A clone inherits `protection`. The request below sets it as planned.
    let is_volume = |key: &String| matches!(family(key), "rootfs" | "mp");
    if config.flag("protection") == Some(true) && changes(&config)?.keys.iter().any(is_volume) {
        guest.remove_protection(call, &mut config).await?;
    }
    let is_template = config.flag("template") == Some(true);
    let has_maps = planned.idmap.is_empty() || planned.idmap == IdMap::read(&config);
    send(guest, call, config, changes).await?;
    if !has_maps {
        IdMap::write(&planned.idmap, guest, call).await?;
    }
    // The option `template` alone would leave the volumes unfit for linked clones.
    if planned.template && !is_template {
        guest.make_template(call).await?;
    }
    if planned.runs() {
        guest.start(&within(call, planned.timeout_start), &Form::default()).await?;
    }
    planned.after_write(guest, call, planned.runs()).await
}
