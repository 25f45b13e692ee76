import { BareMetalAdminCluster } from "@pulumi/gcp/gkeonprem";
import { Config } from "@pulumi/pulumi";

const admin = new BareMetalAdminCluster("admin", {
    location: "us-west1",
    bareMetalVersion: new Config().get("version") ?? "1.30.0-gke.1930",
    annotations: { team: "platform" },
    controlPlane: {
        controlPlaneNodePoolConfig: { nodePoolConfig: { nodeConfigs: [{ nodeIp: "10.200.0.2" }] } },
    },
    loadBalancer: {
        portConfig: { controlPlaneLoadBalancerPort: 443 },
        vipConfig: { controlPlaneVip: "10.200.0.5" },
    },
    proxy: { uri: "http://proxy.example.com:3128", noProxies: ["10.0.0.0/8"] },
});

export const endpoint = admin.endpoint;
export const membership = admin.fleets[0].membership;
