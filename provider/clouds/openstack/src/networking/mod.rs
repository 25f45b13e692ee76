//! Neutron's resources and data sources.

mod address;
mod floating_ip;
mod floating_ip_association;
mod lookups;
mod network;
mod port;
mod port_groups;
mod quota;
mod rbac_policy;
mod rewrite;
mod route;
mod router;
mod router_interface;
mod security_group;
mod security_rule;
mod subnet;

use ironbridge_core::CloudBuilder;

use crate::client::{Client, Kind, Service};
use crate::collection::{Collection, One};
use crate::quota::Quotas;

pub const FLOATING_IPS: Kind = Kind::new(Service::Network, "floatingip", "floatingips");
pub const NETWORKS: Kind = Kind::new(Service::Network, "network", "networks");
pub const PORTS: Kind = Kind::new(Service::Network, "port", "ports");
pub const ROUTERS: Kind = Kind::new(Service::Network, "router", "routers");
pub const SECURITY_GROUPS: Kind =
    Kind::new(Service::Network, "security_group", "security_groups").under("security-groups");
pub const SUBNETS: Kind = Kind::new(Service::Network, "subnet", "subnets");

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud
        .resource::<Collection<floating_ip::FloatingIp>>()
        .resource::<floating_ip_association::FloatingIpAssociation>()
        .resource::<Collection<network::Network>>()
        .resource::<Collection<port::Port>>()
        .resource::<port_groups::PortGroups>()
        .resource::<Quotas<quota::Quota>>()
        .resource::<Collection<rbac_policy::RbacPolicy>>()
        .resource::<Collection<router::Router>>()
        .resource::<router_interface::RouterInterface>()
        .resource::<route::Routes<route::RouterRoute>>()
        .resource::<Collection<security_group::SecurityGroup>>()
        .resource::<Collection<security_rule::SecurityRule>>()
        .resource::<Collection<subnet::Subnet>>()
        .resource::<route::Routes<route::SubnetRoute>>()
        .data_source::<One<lookups::FloatingIpLookup>>()
        .data_source::<One<lookups::NetworkLookup>>()
        .data_source::<One<lookups::PortLookup>>()
        .data_source::<One<lookups::RouterLookup>>()
        .data_source::<One<lookups::SecurityGroupLookup>>()
        .data_source::<One<lookups::SubnetLookup>>()
}
