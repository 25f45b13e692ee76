name: demo
runtime: yaml
resources:
  # OpenStack
  web:
    type: openstack:compute/instance:Instance
    properties:
      imageName: blank
      flavorName: m1.tiny
      schedulerHints: [{ queries: [">=", "$$free_ram_mb", "1024"] }]
  backup:
    type: openstack:blockstorage/volume:Volume
    properties:
      size: 10
      schedulerHints: [{ query: '[">=", "$$free_capacity_gb", 5000]' }]
  tape:
    type: openstack:blockstorage/volumeAttach:VolumeAttach
    properties: { volumeId: "${backup.id}", hostName: tape-robot }
  shop:
    type: openstack:database/instance:Instance
    properties:
      flavorId: "2"
      size: 8
      datastore: { type: mysql, version: "8.0" }
      users: [{ name: app, password: demo-password, host: "10.0.0.%" }]
  # Proxmox VE
  proxy:
    type: proxmoxve:index/haresource:Haresource
    properties: { resourceId: "ct:200" }
  app:
    type: proxmoxve:index/haresource:Haresource
    properties: { resourceId: "vm:100" }
  cache:
    type: proxmoxve:index/haresource:Haresource
    properties: { resourceId: "vm:101" }
  primary:
    type: proxmoxve:index/haresource:Haresource
    properties: { resourceId: "vm:102" }
  replica:
    type: proxmoxve:index/haresource:Haresource
    properties: { resourceId: "vm:103" }
  node-affinity:
    type: proxmoxve:index/harule:Harule
    properties:
      rule: proxy-prefers-pve1
      type: node-affinity
      resources: ["${proxy.id}"]
      nodes: { pve1: 2, pve2: 1 }
  keep-together:
    type: proxmoxve:index/harule:Harule
    properties:
      rule: app-with-cache
      type: resource-affinity
      affinity: positive
      resources: ["${app.id}", "${cache.id}"]
  keep-apart:
    type: proxmoxve:index/harule:Harule
    properties:
      rule: databases-apart
      type: resource-affinity
      affinity: negative
      resources: ["${primary.id}", "${replica.id}"]
  # Google GKE On-Prem
  admin-cluster:
    type: gcp:gkeonprem/bareMetalAdminCluster:BareMetalAdminCluster
    properties:
      project: demo
      location: us-west1
      bareMetalVersion: 1.30.0-gke.1930
      deletionPolicy: UNENROLL
      controlPlane:
        controlPlaneNodePoolConfig:
          nodePoolConfig: { nodeConfigs: [{ nodeIp: 10.200.0.2 }] }
      loadBalancer:
        portConfig: { controlPlaneLoadBalancerPort: 443 }
        vipConfig: { controlPlaneVip: 10.200.0.5 }
  # Volcengine
  hpc-cluster:
    type: volcengine:ecs/hpcCluster:HpcCluster
    properties:
      zoneId: cn-beijing-a
      tags: [{ key: team, value: ml }]
