"""A web server on a network of its own, with a volume for its data."""

import pulumi
from pulumi_openstack import blockstorage, compute, images, networking

image = images.get_image(name="blank", most_recent=True)

network = networking.Network("app")
subnet = networking.Subnet("app", network_id=network.id, cidr="10.1.0.0/24")
firewall = networking.SecGroup("web")

server = compute.Instance(
    "web",
    image_id=image.id,
    flavor_name="m1.tiny",
    user_data="#cloud-config\npackages: [nginx]\n",
    security_groups=[firewall.name],
    networks=[compute.InstanceNetworkArgs(uuid=subnet.network_id)],
)

volume = blockstorage.Volume("data", size=5)
compute.VolumeAttach("data", instance_id=server.id, volume_id=volume.id)

pulumi.export("address", server.access_ip_v4)
