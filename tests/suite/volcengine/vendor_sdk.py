"""Takes a GPU instance in an HPC cluster through its life with Volcengine's own SDK.

Usage: vendor_sdk.py ROLE. The SDK signs each request and parses each reply into its own models.
"""

import os
import sys
from typing import Any

import volcenginesdkcore as core
import volcenginesdkecs as ecs
import volcenginesdkstorageebs as ebs
import volcenginesdksts as sts
import volcenginesdkvpc as vpc
from volcenginesdkcore.rest import ApiException

ZONE = "cn-beijing-b"
AWKWARD = " 训练 a*b~c+d/e&f=%41 "


def client(key: str, secret: str, token: str = "") -> Any:
    settings = core.Configuration()
    settings.ak, settings.sk, settings.session_token = key, secret, token
    settings.region = os.environ["VOLCENGINE_REGION"]
    # The SDK picks its proxy by `scheme`, whatever the host says.
    settings.scheme = "http"
    settings.host = "http://" + os.environ["VOLCENGINE_ENDPOINT"]
    return core.ApiClient(settings)


def wrong_secret_is_refused() -> None:
    stranger = ecs.ECSApi(client(os.environ["VOLCENGINE_ACCESS_KEY"], "wrong"))
    try:
        stranger.describe_zones(ecs.DescribeZonesRequest())
    except ApiException as refusal:
        assert "SignatureDoesNotMatch" in str(refusal)
    else:
        raise AssertionError("the sandbox took a wrong signature")


def assume(role: str) -> Any:
    own = client(
        os.environ["VOLCENGINE_ACCESS_KEY"], os.environ["VOLCENGINE_SECRET_KEY"]
    )
    request = sts.AssumeRoleRequest(role_trn=role, role_session_name="sdk")
    given = sts.STSApi(own).assume_role(request).credentials
    return client(given.access_key_id, given.secret_access_key, given.session_token)


def create_cluster(compute: Any) -> Any:
    # More than nine, since Tags.10 is signed before Tags.2.
    tags = [ecs.TagForCreateHpcClusterInput(key=f"key{n}", value="") for n in range(11)]
    request = ecs.CreateHpcClusterRequest(
        zone_id=ZONE, name="sdk", description=AWKWARD, tags=tags, client_token="once"
    )
    made, again = (compute.create_hpc_cluster(request).hpc_cluster_id for _ in range(2))
    [cluster] = compute.describe_hpc_clusters(
        ecs.DescribeHpcClustersRequest()
    ).hpc_clusters
    assert made == again == cluster.hpc_cluster_id
    assert (cluster.description, len(cluster.tags)) == (AWKWARD, 11)
    return made


def life_cycle(session: Any) -> None:
    compute, network = ecs.ECSApi(session), vpc.VPCApi(session)
    cluster = create_cluster(compute)
    vpc_id = network.create_vpc(vpc.CreateVpcRequest(cidr_block="10.0.0.0/16")).vpc_id
    subnet = network.create_subnet(
        vpc.CreateSubnetRequest(vpc_id=vpc_id, zone_id=ZONE, cidr_block="10.0.0.0/24")
    ).subnet_id
    [described] = network.describe_vpcs(vpc.DescribeVpcsRequest(vpc_ids=[vpc_id])).vpcs
    assert (described.status, described.subnet_ids) == ("Available", [subnet])
    types = compute.describe_instance_types(
        ecs.DescribeInstanceTypesRequest()
    ).instance_types
    [hardware] = [each for each in types if each.gpu and each.rdma]

    interface = ecs.NetworkInterfaceForRunInstancesInput(
        subnet_id=subnet, security_group_ids=described.security_group_ids
    )
    [instance] = compute.run_instances(
        ecs.RunInstancesRequest(
            zone_id=ZONE,
            instance_name="sdk",
            instance_type_id=hardware.instance_type_id,
            image_id=compute.describe_images(ecs.DescribeImagesRequest())
            .images[0]
            .image_id,
            hpc_cluster_id=cluster,
            password="Open-Sesame-7",
            network_interfaces=[interface],
            volumes=[ecs.VolumeForRunInstancesInput(size=40)],
        )
    ).instance_ids
    [node] = compute.describe_instances(ecs.DescribeInstancesRequest()).instances
    assert (node.status, node.hpc_cluster_id, node.cpus) == ("RUNNING", cluster, 112)
    request = ebs.DescribeVolumesRequest(volume_ids=[node.volumes[0].volume_id])
    [volume] = ebs.STORAGEEBSApi(session).describe_volumes(request).volumes
    assert (volume.kind, volume.size, volume.instance_id) == ("system", "40", instance)

    compute.delete_instance(ecs.DeleteInstanceRequest(instance_id=instance))
    compute.delete_hpc_cluster(ecs.DeleteHpcClusterRequest(hpc_cluster_id=cluster))
    network.delete_subnet(vpc.DeleteSubnetRequest(subnet_id=subnet))
    network.delete_vpc(vpc.DeleteVpcRequest(vpc_id=vpc_id))


wrong_secret_is_refused()
life_cycle(assume(sys.argv[1]))
