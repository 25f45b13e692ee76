"""Brings up one GPU instance in an HPC cluster."""

import pulumi
from pulumi_volcengine import ecs, vpc

zone = ecs.get_zones().zones[0].id
hardware = next(each for each in ecs.get_instance_types().instance_types if each.rdmas)
image = ecs.get_images(
    instance_type_id=hardware.instance_type_id, name_regex="GPU"
).images[0]

# With no name given, the cluster gets "training-" and a random suffix.
cluster = ecs.HpcCluster(
    "training", zone_id=zone, tags=[ecs.HpcClusterTagArgs(key="team", value="ml")]
)
network = vpc.Vpc("training", cidr_block="172.16.0.0/16")
subnet = vpc.Subnet(
    "nodes", vpc_id=network.id, zone_id=zone, cidr_block="172.16.0.0/24"
)
group = vpc.SecurityGroup("nodes", vpc_id=network.id)
vpc.SecurityGroupRule(
    "ssh",
    security_group_id=group.id,
    direction="ingress",
    protocol="tcp",
    port_start=22,
    port_end=22,
    cidr_ip="198.51.100.0/24",
)
key = ecs.KeyPair("operator", key_pair_name="operator", key_file="operator.pem")

node = ecs.Instance(
    "node",
    instance_name="node-1",
    instance_type=hardware.instance_type_id,
    image_id=image.image_id,
    hpc_cluster_id=cluster.id,
    key_pair_name=key.key_pair_name,
    subnet_id=subnet.id,
    security_group_ids=[group.id],
    system_volume_type="ESSD_PL0",
    system_volume_size=100,
)

pulumi.export("cluster_name", cluster.name)
pulumi.export("gpus", node.gpu_devices[0].count)
