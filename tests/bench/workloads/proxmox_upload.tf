resource "proxmox_virtual_environment_file" "image" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "iso"

  source_file {
    path = "IMAGE"
  }
}
