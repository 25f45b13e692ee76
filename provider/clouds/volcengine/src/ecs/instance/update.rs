//! The changes that a running instance takes. `restart` has those that need it stopped.

use std::collections::BTreeSet;

use ironbridge_core::{Error, Result};
use serde_json::Value as Json;

use super::parts::{NetworkInterface, Volume, paid_months, primary_interface_id, volume_size};
use super::{Instance, PREPAID, user_data};
use crate::client::{Api, EBS, ECS, Params, VPC, items, text};
use crate::object::{is_at_rest, wait_for_rest};

pub struct Update<'a> {
    pub api: Api<'a>,
    pub id: &'a str,
    pub prior: &'a Instance,
    pub planned: &'a Instance,
}

impl Update<'_> {
    pub async fn apply(&self) -> Result<()> {
        let (has, wanted) = (self.prior.system_volume_size, self.planned.system_volume_size);
        check_system_volume(has, wanted)?;
        let described = wait_for_rest::<Instance>(self.api, self.id).await?;
        self.attributes().await?;
        self.billing(&described).await?;
        self.security_groups(primary_interface_id(&described)).await?;
        if wanted > has {
            self.grow_system_volume().await?;
        }
        self.while_stopped(&described).await
    }

    /// Sends an action of the instance, and waits until it shows.
    pub async fn change(
        &self,
        action: &str,
        params: Params,
        shows: impl Fn(&Json) -> bool + Sync,
    ) -> Result<()> {
        self.api.write(ECS, action, params.with_token()).await?;
        let (what, is_done) = (format!("{action} to take effect"), is_at_rest::<Instance>);
        self.api.wait_until::<Instance>(self.id, &what, |it| is_done(it) && shows(it)).await?;
        Ok(())
    }

    pub fn target(&self) -> Params {
        Params::of("InstanceId", self.id)
    }

    async fn attributes(&self) -> Result<()> {
        let Self { prior, planned, .. } = self;
        let new_data =
            planned.user_data.as_deref().filter(|_| planned.user_data != prior.user_data);
        let changes = Params::default()
            .with_change("InstanceName", &prior.instance_name, &planned.instance_name)
            .with_change("Description", &prior.description, &planned.description)
            .with_some("UserData", new_data.map(user_data::for_api))
            .with_some("Password", self.new_password());
        if !changes.is_empty() {
            self.change("ModifyInstanceAttribute", changes.with("InstanceId", self.id), |_| true)
                .await?;
        }
        Ok(())
    }

    /// A new system gets its password as it is installed.
    pub fn new_password(&self) -> Option<&str> {
        let Self { prior, planned, .. } = self;
        let is_due = planned.password != prior.password && planned.image_id == prior.image_id;
        planned.password.as_ref().filter(|_| is_due).map(|password| password.expose())
    }

    /// Goes by what the cloud holds now, so that running a failed update again buys nothing twice.
    async fn billing(&self, described: &Json) -> Result<()> {
        let Self { prior, planned, .. } = self;
        let Some(charge_type) = planned.instance_charge_type.as_deref() else { return Ok(()) };
        if planned.instance_charge_type != prior.instance_charge_type {
            if described["InstanceChargeType"] == charge_type {
                return Ok(());
            }
            let params = Params::of("AutoPay", true)
                .with_list("InstanceIds", [self.id])
                .with("IncludeDataVolumes", planned.include_data_volumes == Some(true));
            let shows = |it: &Json| it["InstanceChargeType"] == charge_type;
            return self
                .change("ModifyInstanceChargeType", planned.with_billing(params), shows)
                .await;
        }
        let is_renewal = charge_type == PREPAID && planned.period != prior.period;
        match planned.period.zip(paid_months(described)) {
            Some((wanted, paid)) if is_renewal && wanted > paid => {
                let params =
                    self.target().with("Period", wanted - paid).with("PeriodUnit", "Month");
                self.change("RenewInstance", params, |it| paid_months(it) > Some(paid)).await
            }
            _ => Ok(()),
        }
    }

    async fn security_groups(&self, interface: &str) -> Result<()> {
        let wanted = &self.planned.security_group_ids;
        if *wanted == self.prior.security_group_ids {
            return Ok(());
        }
        let params =
            Params::of("NetworkInterfaceId", interface).with_list("SecurityGroupIds", wanted);
        self.api.write(VPC, "ModifyNetworkInterfaceAttributes", params).await?;
        let shows = |it: &Json| {
            BTreeSet::from_iter(items(&it["SecurityGroupIds"]).iter().map(text))
                .into_iter()
                .eq(wanted)
        };
        let what = "the security groups to change";
        self.api.wait_until::<NetworkInterface>(interface, what, shows).await.map(drop)
    }

    async fn grow_system_volume(&self) -> Result<()> {
        let volume = self.prior.system_volume_id.as_deref().unwrap_or_default();
        let size = self.planned.system_volume_size;
        let params = Params::of("VolumeId", volume).with("NewSize", size).with_token();
        self.api
            .write(EBS, "ExtendVolume", params)
            .await
            .map_err(|it| it.at("system_volume_size"))?;
        let shows = |it: &Json| volume_size(it) >= size && it["Status"] != "extending";
        self.api.wait_until::<Volume>(volume, "the system volume to grow", shows).await.map(drop)
    }
}

pub fn check_system_volume(has: i64, wanted: i64) -> Result<()> {
    if wanted < has {
        let reason = format!("The system volume cannot shrink from {has} to {wanted} GiB.");
        return Err(Error::new(reason)
            .at("system_volume_size")
            .next_step("Keep the size, or replace the instance."));
    }
    Ok(())
}
