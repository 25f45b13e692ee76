import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";

// A server's query is a list of its parts.
const web = new openstack.compute.Instance("web", {
    imageName: "blank",
    flavorName: "m1.tiny",
    schedulerHints: [{ queries: [">=", "$free_ram_mb", "1024"] }],
});

// A volume's query is one string of JSON.
const backup = new openstack.blockstorage.Volume("backup", {
    size: 10,
    schedulerHints: [{ query: JSON.stringify([">=", "$free_capacity_gb", 5000]) }],
});
const scratch = new openstack.blockstorage.Volume("scratch", {
    size: 1,
    schedulerHints: [{ differentHosts: [backup.id] }],
});

const tape = new openstack.blockstorage.VolumeAttach("tape", {
    volumeId: backup.id,
    hostName: "tape-robot",
    initiator: "iqn.2004-10.test.example:tape-robot",
});
const vault = new openstack.blockstorage.VolumeAttachV2("vault", {
    volumeId: scratch.id,
    hostName: "vault",
    wwpns: ["500a098280feeba5"],
});

const shop = new openstack.database.Instance("shop", {
    flavorId: "2",
    size: 8,
    datastore: { type: "mysql", version: "8.0" },
    databases: [{ name: "orders" }],
    users: [{ name: "app", password: "change-me-1", host: "10.0.0.%", databases: ["orders"] }],
});

export const address: pulumi.Output<string> = web.accessIpV4;
export const protocol: pulumi.Output<string> = vault.driverVolumeType;
export const connection: pulumi.Output<Record<string, string>> = tape.data;
export const databaseAddresses: pulumi.Output<string[]> = shop.addresses;
