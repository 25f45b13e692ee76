resource "proxmox_haresource" "guest" {
  count       = 200
  resource_id = "vm:${1000 + count.index}"
}

resource "proxmox_harule" "pair" {
  count    = 100
  rule     = "pair-${count.index}"
  type     = "resource-affinity"
  affinity = "negative"
  resources = [
    proxmox_haresource.guest[2 * count.index].id,
    proxmox_haresource.guest[2 * count.index + 1].id,
  ]
}
