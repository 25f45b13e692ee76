resource "proxmox_virtual_environment_vm" "web" {
  count     = 30
  name      = "web${count.index}"
  node_name = "pve1"
  vm_id     = 2000 + count.index
  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = 1
  }
  network_device {
    bridge = "vmbr0"
  }
}
