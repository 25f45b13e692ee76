import * as proxmoxve from "@muhlba91/pulumi-proxmoxve";
import * as pulumi from "@pulumi/pulumi";

// `pulumi config set preferredNode pve2` moves the guest, by updating the rule in place.
const preferredNode: string = new pulumi.Config().get("preferredNode") ?? "pve1";

const database = new proxmoxve.Haresource("database", { resourceId: "vm:100" });

const placement = new proxmoxve.Harule("placement", {
    rule: "database-placement",
    type: "node-affinity",
    resources: [database.resourceId],
    nodes: { [preferredNode]: 2, pve3: 1 },
});

// `get` reads a rule from the cluster without managing it, as another stack would.
const found = proxmoxve.Harule.get("found", placement.id);

export const nodes: pulumi.Output<Record<string, number> | undefined> = found.nodes;
