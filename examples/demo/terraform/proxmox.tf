resource "proxmox_haresource" "guest" {
  for_each = {
    proxy   = "ct:200"
    app     = "vm:100"
    cache   = "vm:101"
    primary = "vm:102"
    replica = "vm:103"
  }
  resource_id = each.value
}

resource "proxmox_harule" "node_affinity" {
  rule      = "proxy-prefers-pve1"
  type      = "node-affinity"
  resources = [proxmox_haresource.guest["proxy"].id]
  nodes     = { pve1 = 2, pve2 = 1 }
}

resource "proxmox_harule" "keep_together" {
  rule      = "app-with-cache"
  type      = "resource-affinity"
  affinity  = "positive"
  resources = [proxmox_haresource.guest["app"].id, proxmox_haresource.guest["cache"].id]
}

resource "proxmox_harule" "keep_apart" {
  rule      = "databases-apart"
  type      = "resource-affinity"
  affinity  = "negative"
  resources = [proxmox_haresource.guest["primary"].id, proxmox_haresource.guest["replica"].id]
}
