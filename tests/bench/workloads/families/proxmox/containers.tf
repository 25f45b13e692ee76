resource "proxmox_download_file" "debian" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "vztmpl"
  url          = "https://images.example.test/debian.tar.zst"
}

resource "proxmox_virtual_environment_container" "web" {
  count        = 30
  node_name    = "pve1"
  vm_id        = 2000 + count.index
  unprivileged = true
  operating_system {
    template_file_id = proxmox_download_file.debian.id
    type             = "debian"
  }
  disk {
    datastore_id = "local-lvm"
    size         = 1
  }
  initialization {
    hostname = "web${count.index}"
  }
}
