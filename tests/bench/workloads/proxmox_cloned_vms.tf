resource "proxmox_virtual_environment_vm" "template" {
  node_name = "pve1"
  vm_id     = 9000
  template  = true
  started   = false

  disk {
    datastore_id = "shared"
    interface    = "scsi0"
  }

  network_device {}
}

resource "proxmox_virtual_environment_vm" "clone" {
  count     = 20
  name      = "clone-${count.index}"
  node_name = "pve${count.index % 3 + 1}"
  vm_id     = 300 + count.index

  clone {
    node_name = "pve1"
    vm_id     = proxmox_virtual_environment_vm.template.vm_id
  }

  agent {
    enabled = true
  }

  memory {
    dedicated = 2048
  }

  initialization {
    datastore_id = "shared"

    ip_config {
      ipv4 {
        address = "192.0.2.${10 + count.index}/24"
      }
    }
  }
}
