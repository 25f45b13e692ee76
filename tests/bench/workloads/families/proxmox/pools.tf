resource "proxmox_virtual_environment_pool" "project" {
  count   = 20
  pool_id = "project-${count.index}"
}

resource "proxmox_pool_membership" "guest" {
  count   = 100
  pool_id = proxmox_virtual_environment_pool.project[count.index % 20].pool_id
  vm_id   = 1000 + count.index
}
