name: beside-official-google
description: GKE On-Prem through Ironbridge, and everything else through the official plugin
runtime: yaml
config:
  gcp:project: my-project
plugins:
  providers:
    # The version is only a label. Resources that ask for it get this plugin; all others do not.
    - name: gcp
      version: 9.35.0-ironbridge
      path: plugin
resources:
  admin:
    type: gcp:gkeonprem/vmwareAdminCluster:VmwareAdminCluster
    options:
      version: 9.35.0-ironbridge
    properties:
      location: us-west1
      onPremVersion: 1.31.0-gke.889
      networkConfig:
        podAddressCidrBlocks: [192.168.0.0/16]
        serviceAddressCidrBlocks: [10.96.0.0/20]
        dhcpIpConfig: { enabled: true }
  backups:
    type: gcp:storage/bucket:Bucket
    options:
      version: 9.35.0
    properties:
      name: backups-${admin.uid}
      location: US
