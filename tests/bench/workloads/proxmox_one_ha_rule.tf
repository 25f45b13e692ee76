resource "proxmox_haresource" "guest" {
  resource_id = "vm:100"
}

resource "proxmox_harule" "placement" {
  rule      = "placement"
  type      = "node-affinity"
  resources = [proxmox_haresource.guest.id]
  nodes     = { pve1 = 2, pve2 = 1 }
}
