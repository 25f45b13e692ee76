# Text and references that a conversion is apt to spoil: a JsonFilter query, and % as in a host.
resource "proxmox_haresource" "default" {
  resource_id = "vm:100"
  comment     = jsonencode(["and", ["=", "$host", "a"], ["=", "$free_ram_mb", 1024]])
}

resource "proxmox_haresource" "replica" {
  resource_id = "vm:101"
  comment     = "10.0.% %s ${proxmox_haresource.default.id} 100%"
}

resource "proxmox_harule" "apart" {
  rule      = "apart"
  type      = "resource-affinity"
  affinity  = "negative"
  resources = [proxmox_haresource.default.resource_id, proxmox_haresource.replica.id]
  comment   = "$${text} \\ `$`"

  depends_on = [proxmox_haresource.default]
}

data "proxmox_haresource" "replica" {
  resource_id = proxmox_haresource.replica.id
}

data "proxmox_haresources" "all" {
  type = proxmox_haresource.replica.type
}

output "query" {
  value = proxmox_haresource.default.comment
}

output "host" {
  value = data.proxmox_haresource.replica.comment
}

output "escapes" {
  value = proxmox_harule.apart.comment
}

output "first" {
  value = tolist(data.proxmox_haresources.all.resource_ids)[0]
}
