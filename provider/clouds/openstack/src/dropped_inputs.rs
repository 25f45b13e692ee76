//! What `@pulumi/openstack` 3.x offers and later versions lack.

use ironbridge_core::DroppedInput;

const VOLUME: &str = "openstack:blockstorage/volume:Volume";
const INSTANCE: &str = "openstack:compute/instance:Instance";
const ROUTER: &str = "openstack:networking/router:Router";
const SUBNET: &str = "openstack:networking/subnet:Subnet";
const GET_IMAGE: &str = "openstack:images/getImage:getImage";
const GET_SUBNET: &str = "openstack:networking/getSubnet:getSubnet";

pub const ALL: &[DroppedInput] = &[
    dropped(
        VOLUME,
        "multiattach",
        "a `volumeType` whose extra spec `multiattach` is \"<is> True\"",
    ),
    dropped(INSTANCE, "floatingIp", "a networking.FloatingIpAssociate"),
    dropped(INSTANCE, "volumes", "`blockDevices`, or a compute.VolumeAttach for each volume"),
    dropped(INSTANCE, "accessIpV4", "`accessNetwork` in one of the `networks`"),
    dropped(INSTANCE, "accessIpV6", "`accessNetwork` in one of the `networks`"),
    dropped(ROUTER, "externalGateway", "`externalNetworkId`"),
    dropped(SUBNET, "hostRoutes", "a networking.SubnetRoute for each route"),
    dropped(SUBNET, "allocationPoolsCollection", "`allocationPools`"),
    dropped(GET_IMAGE, "sortKey", "`sort`, as in \"name:asc\""),
    dropped(GET_IMAGE, "sortDirection", "`sort`, as in \"name:asc\""),
    dropped(GET_SUBNET, "dhcpDisabled", "`dhcpEnabled: false`"),
];

const fn dropped(
    token: &'static str,
    property: &'static str,
    instead: &'static str,
) -> DroppedInput {
    DroppedInput { token, property, instead }
}
