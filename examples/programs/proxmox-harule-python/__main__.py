"""Keeps two databases on different nodes."""

import pulumi
import pulumi_proxmoxve as proxmoxve

primary = proxmoxve.Haresource("primary", resource_id="vm:100")
replica = proxmoxve.Haresource("replica", resource_id="vm:101")

apart = proxmoxve.Harule(
    "apart",
    rule="databases-apart",
    type="resource-affinity",
    affinity="negative",
    resources=[primary.resource_id, replica.resource_id],
)

pulumi.export("rule", apart.id)
