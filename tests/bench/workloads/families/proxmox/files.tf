resource "proxmox_download_file" "image" {
  count        = 30
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "iso"
  url          = "https://images.example.test/${count.index}.iso"
}

resource "proxmox_virtual_environment_file" "user_data" {
  count        = 30
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "snippets"
  source_raw {
    file_name = "user-data-${count.index}.yaml"
    data      = "#cloud-config\nhostname: web${count.index}\n"
  }
}
