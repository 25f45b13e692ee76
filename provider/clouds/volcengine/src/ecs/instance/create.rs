use ironbridge_core::{Error, Result, Secret};
use serde_json::Value as Json;

use super::attributes::{DataVolume, EipAddress, Instance};
use super::parts::{Eip, NetworkInterface, is_bare_metal, primary_interface_id};
use super::{PREPAID, user_data};
use crate::client::{Api, Params, VPC, items, text};
use crate::object;
use crate::vpc::Subnet;

impl Instance {
    pub(super) async fn run(&self, api: Api<'_>) -> Result<String> {
        let params = Params::of("Count", 1)
            .with("ZoneId", self.zone(api).await?)
            .with("InstanceTypeId", &self.instance_type)
            .with("ImageId", &self.image_id)
            .with_some("HpcClusterId", self.hpc_cluster_id.as_ref())
            .with_some("DeploymentSetId", self.deployment_set_id.as_ref())
            .with_object("CpuOptions", self.cpu_options())
            .with_some("InstanceName", self.instance_name.as_ref())
            .with_some("Description", self.description.as_ref())
            .with_some("Hostname", self.host_name.as_ref())
            .with_some("ProjectName", self.project_name.as_ref())
            .with_tags(&self.tags)
            .with_some("UserData", self.user_data.as_deref().map(user_data::for_api))
            .with_some("SecurityEnhancementStrategy", self.security_enhancement_strategy.as_ref())
            .with_some("InstallRunCommandAgent", self.install_run_command_agent)
            .with_some("SpotStrategy", self.spot_strategy.as_ref())
            .with_some("SpotPriceLimit", self.spot_price_limit.filter(|_| self.has_price_limit()))
            .with_objects("Volumes", self.volumes())
            .with_objects("NetworkInterfaces", self.interfaces())
            .with_object("EipAddress", self.eip_address.as_ref().map(eip).unwrap_or_default());
        let params = self.with_billing(self.with_logins(params));
        Ok(object::create::<Self>(api, "RunInstances", params).await?.0)
    }

    /// Gives a running instance the addresses that it still lacks, and says whether there were any.
    pub(super) async fn add_addresses(&self, api: Api<'_>, described: &Json) -> Result<bool> {
        let added_ipv6 = self.add_ipv6(api, primary_interface_id(described)).await?;
        let is_missing = |eip: &&String| described["EipAddress"]["AllocationId"] != **eip;
        let Some(eip) = self.eip_id.as_ref().filter(is_missing) else { return Ok(added_ipv6) };
        let params = Params::of("AllocationId", eip)
            .with("InstanceId", text(&described["InstanceId"]))
            .with("InstanceType", "EcsInstance");
        let attached = api.write(VPC, "AssociateEipAddress", params.with_token()).await;
        attached.map_err(|error| error.at("eip_id"))?;
        let what = format!("{eip} to be attached");
        api.wait_until::<Eip>(eip, &what, |it| it["Status"] == "Attached").await.map(|_| true)
    }

    pub(super) fn with_logins(&self, params: Params) -> Params {
        params
            .with_some("Password", self.password.as_ref().map(Secret::expose))
            .with_some("KeyPairName", self.key_pair_name.as_ref())
            .with_some("KeepImageCredential", self.keep_image_credential)
    }

    pub(super) fn with_billing(&self, params: Params) -> Params {
        let params = params.with_some("InstanceChargeType", self.instance_charge_type.as_ref());
        if self.instance_charge_type.as_deref() != Some(PREPAID) {
            return params;
        }
        params
            .with_some("Period", self.period)
            .with("PeriodUnit", "Month")
            // The plan holds the default, so a missing value stands for false.
            .with("AutoRenew", self.auto_renew == Some(true))
            .with_some("AutoRenewPeriod", self.auto_renew_period)
    }

    pub(super) fn has_price_limit(&self) -> bool {
        self.spot_strategy.as_deref() == Some("SpotWithPriceLimit")
    }

    async fn zone(&self, api: Api<'_>) -> Result<String> {
        if let Some(zone) = &self.zone_id {
            return Ok(zone.clone());
        }
        let missing = || Error::new(format!("{} does not exist.", self.subnet_id)).at("subnet_id");
        let subnet = api.find::<Subnet>(&self.subnet_id).await?.ok_or_else(missing)?;
        Ok(text(&subnet["ZoneId"]).to_owned())
    }

    async fn add_ipv6(&self, api: Api<'_>, interface: &str) -> Result<bool> {
        let params = match self.ipv6_address_count.filter(|&count| count > 0) {
            _ if !self.ipv6_addresses.is_empty() => {
                Params::default().with_list("Ipv6Address", &self.ipv6_addresses)
            }
            Some(count) => Params::of("Ipv6AddressCount", count),
            None => return Ok(false),
        };
        let has_some = |interface: &Json| !items(&interface["IPv6Sets"]).is_empty();
        if api.find::<NetworkInterface>(interface).await?.as_ref().is_some_and(has_some) {
            return Ok(false);
        }
        let params = params.with("NetworkInterfaceId", interface).with_token();
        api.write(VPC, "AssignIpv6Addresses", params).await?;
        let what = "the IPv6 addresses";
        api.wait_until::<NetworkInterface>(interface, what, has_some).await.map(|_| true)
    }

    fn cpu_options(&self) -> Params {
        let options = self.cpu_options.as_ref().filter(|_| is_bare_metal(&self.instance_type));
        Params::default()
            .with_some("ThreadsPerCore", options.and_then(|it| it.threads_per_core))
            .with_some("NumaPerSocket", options.and_then(|it| it.numa_per_socket))
    }

    /// The first is the system volume.
    fn volumes(&self) -> Vec<Params> {
        let system = DataVolume {
            volume_type: self.system_volume_type.clone(),
            size: self.system_volume_size,
            delete_with_instance: true,
        };
        let params = |volume: &DataVolume| {
            Params::of("VolumeType", &volume.volume_type)
                .with("Size", volume.size)
                .with("DeleteWithInstance", volume.delete_with_instance)
        };
        [&system].into_iter().chain(&self.data_volumes).map(params).collect()
    }

    /// The first is the primary interface.
    fn interfaces(&self) -> Vec<Params> {
        let primary = (&self.subnet_id, &self.security_group_ids, &self.primary_ip_address);
        let others = self.secondary_network_interfaces.iter();
        let others =
            others.map(|it| (&it.subnet_id, &it.security_group_ids, &it.primary_ip_address));
        let all = [primary].into_iter().chain(others).map(|(subnet, groups, address)| {
            Params::of("SubnetId", subnet)
                .with_list("SecurityGroupIds", groups)
                .with_some("PrimaryIpAddress", address.as_ref())
        });
        all.collect()
    }
}

fn eip(address: &EipAddress) -> Params {
    Params::of("ReleaseWithInstance", true)
        .with_some("ChargeType", address.charge_type.as_ref())
        .with_some("ISP", address.isp.as_ref())
        .with_some("BandwidthMbps", address.bandwidth_mbps)
        .with_some("BandwidthPackageId", address.bandwidth_package_id.as_ref())
}
