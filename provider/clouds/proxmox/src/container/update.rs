//! Changes a container, and restarts it only for what would otherwise not take effect.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::idmap::IdMap;
use super::model::Setting;
use super::volumes::{self, MountPoint};
use super::{Container, create, network, system};
use crate::client::{ApiError, Entry, Form};
use crate::guest::options::Changes;
use crate::guest::{Guest, within};

const SECONDS_TO_REBOOT: u32 = 300;

pub async fn update(
    mut guest: Guest<'_>,
    call: &Call,
    prior: &Container,
    planned: &Container,
) -> Result<Container> {
    let call = &within(call, planned.timeout_update);
    let mut config = guest.find_unlocked(call).await?.ok_or_else(|| {
        Error::new("It does not exist any more.").next_step("Plan again, to have it created.")
    })?;
    let guest = &guest;
    if call.is_unfinished() {
        return create::finish(guest, call, planned).await;
    }
    let change = Change { prior, planned };
    change.check_size(&config)?;
    if !planned.pool_id.is_empty() && planned.pool_id != prior.pool_id {
        guest.move_to_pool(call, &planned.pool_id).await?;
    }
    let mut runs = guest.is_running(call).await?;
    if runs && !planned.runs() {
        guest.shut_down(call, planned.seconds_to_shut_down()).await?;
        runs = false;
    }
    if prior.protection && !planned.protection {
        guest.remove_protection(call, &mut config).await?;
    }
    if volumes::grow(guest, call, &config, planned).await? {
        config = guest.get(call, "config").await?;
    }

    let knows_host_managed = network::knows_host_managed(guest.client, call).await?;
    let changes =
        |current: &Entry| change.differences(Setting { id: guest.id, current, knows_host_managed });
    let sent = send(guest, call, config.clone(), changes).await?;
    let remaps = change.remaps();
    if remaps {
        IdMap::write(&planned.idmap, guest, call).await?;
    }

    let restarts = runs && (remaps || needs_restart(guest, call, &sent, change).await?);
    let start = async { guest.start(&within(call, planned.timeout_start), &Form::default()).await };
    if restarts {
        if let Err(error) = guest.reboot(call, SECONDS_TO_REBOOT).await {
            return Err(guest.roll_back_and_start(call, (&config, &sent), start, error).await);
        }
    } else if !runs && planned.runs() {
        start.await?;
    }
    planned.after_write(guest, call, planned.runs()).await
}

/// What the plan showed.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub prior: &'a Container,
    pub planned: &'a Container,
}

impl Change<'_> {
    /// An imported clone shows all that it inherited, and keeps what the configuration leaves out.
    pub fn keeps_the_rest(self) -> bool {
        self.planned.clone.is_some() && self.prior.clone.is_none()
    }

    pub fn check_size(self, config: &Entry) -> Result<()> {
        let Container { disk, clone, .. } = self.planned;
        disk.iter().try_for_each(|disk| disk.check_size(config, clone.is_some()))
    }

    pub fn remaps(self) -> bool {
        let maps = &self.planned.idmap;
        self.prior.idmap != *maps && !(self.keeps_the_rest() && maps.is_empty())
    }

    /// Proxmox takes a name or an address at once, but the system inside reads them as it boots.
    pub fn is_read_at_boot(self, key: &str) -> bool {
        let [old, new] =
            [self.prior, self.planned].map(|it| it.initialization.clone().unwrap_or_default());
        key == "hostname" || (key.starts_with("net") && old.ip_config != new.ip_config)
    }

    /// Upstream restarts for none of these, so nobody expects the outage.
    pub fn may_wait(self, key: &str) -> bool {
        let [old, new] =
            [self.prior, self.planned].map(|it| it.disk.clone().unwrap_or_default().mount_options);
        key == "features" || key == "arch" || (key == "rootfs" && old == new)
    }

    /// What the plan changes and Proxmox does not hold already.
    pub fn differences(self, setting: Setting) -> Result<Changes> {
        let (Self { prior, planned }, keeps_the_rest) = (self, self.keeps_the_rest());
        let (current, is_clone) = (setting.current, planned.clone.is_some());
        let mut changes = Changes::default();
        let keys = planned.options(setting, is_clone).differing(&prior.options(setting, is_clone));
        let held = Container::from_config(current)?.options(setting, false);
        // Without blocks of its own a clone has cards all the same, and only their addresses change.
        let keeps_cards =
            is_clone && prior.network_interface.is_empty() && planned.network_interface.is_empty();
        let (cards, others): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|key| key.starts_with("net"));
        planned.options(setting, keeps_the_rest).write(&others, &[&held], &mut changes)?;
        planned.options(setting, keeps_the_rest || keeps_cards).write(
            &cards,
            &[&held],
            &mut changes,
        )?;

        let nothing = &Container::default();
        let old = if keeps_the_rest { nothing } else { prior };
        if planned.disk != prior.disk && (planned.disk.is_some() || !keeps_the_rest) {
            planned.disk.clone().unwrap_or_default().write(current, &mut changes)?;
        }
        MountPoint::write(current, (&old.mount_point, &planned.mount_point), &mut changes)?;
        let variables = (&old.environment_variables, &planned.environment_variables);
        system::write_environment(current, variables, &mut changes);
        Ok(changes)
    }
}

/// Sends the `changes` to `config`, and gives the options that they touched. A request may allocate
/// a volume, so after a lost reply they are worked out anew and not just sent again.
pub async fn send(
    guest: &Guest<'_>,
    call: &Call,
    config: Entry,
    changes: impl Fn(&Entry) -> Result<Changes>,
) -> Result<Vec<String>> {
    let (touched, path) = (changes(&config)?.keys, guest.path("config")?);
    let mut known = Some(config);
    let attempt = || {
        let (known, changes, path) = (known.take(), &changes, &path);
        async move {
            let is_retry = known.is_none();
            let config = match known {
                Some(config) => config,
                None => guest.get(call, "config").await?,
            };
            let form = changes(&config)?.form;
            if form.is_empty() {
                return Ok(());
            }
            // The digest stops a second request from following a first that was only slow.
            let form = form.with_some("digest", config.text("digest"));
            match guest.client.start(call, Method::PUT, path, &form).await {
                Err(error) if error.is_rejection() && error.invalid_parameters().is_empty() => {
                    let Ok(current) = guest.get::<Entry>(call, "config").await else {
                        return Err(error);
                    };
                    // A first attempt that wrote its changes and then failed also alters the digest.
                    let is_stale = current.text("digest") != config.text("digest")
                        && (is_retry || !changes(&current)?.form.is_empty());
                    Err(if is_stale { error.transient() } else { error })
                }
                sent => sent.map(drop),
            }
        }
    };
    call.retry(Effect::Repeatable, attempt).await.map(|()| touched)
}

async fn needs_restart(
    guest: &Guest<'_>,
    call: &Call,
    sent: &[String],
    change: Change<'_>,
) -> Result<bool> {
    if sent.is_empty() {
        return Ok(false);
    }
    if sent.iter().any(|key| change.is_read_at_boot(key)) {
        return Ok(true);
    }
    let may_wait = |key: &String| change.may_wait(key);
    let mut pending = guest.pending(call).await?;
    pending.retain(|key| sent.contains(key));
    if !pending.is_empty() && pending.iter().all(may_wait) {
        call.warn(
            format!("Container {} needs a restart", guest.id),
            format!("The change of {} takes effect at its next start.", pending.join(" and ")),
        );
    }
    Ok(!pending.iter().all(may_wait))
}
