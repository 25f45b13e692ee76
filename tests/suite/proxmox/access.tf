resource "proxmox_virtual_environment_role" "look" {
  role_id    = "Look"
  privileges = ["VM.Audit", "Datastore.Audit"]
}

resource "proxmox_virtual_environment_group" "ops" {
  group_id = "ops"
  comment  = "On call: é\n"

  acl {
    path    = "/vms"
    role_id = proxmox_virtual_environment_role.look.id
  }
}

resource "proxmox_virtual_environment_group" "bare" {
  group_id = "bare"
}

resource "proxmox_virtual_environment_user" "ada" {
  user_id         = "ada@pve"
  password        = "a long secret"
  enabled         = false
  expiration_date = "2090-01-31T18:00:00Z"
  groups          = [proxmox_virtual_environment_group.ops.id]
  first_name      = "Ada"
  last_name       = "King"
  email           = "ada@example.com"
  comment         = "Analyst"
  keys            = "cccccc"

  acl {
    path      = "/storage"
    role_id   = "PVEDatastoreUser"
    propagate = true
  }
}

resource "proxmox_virtual_environment_user" "bare" {
  user_id = "bare@pve"
}

resource "proxmox_user_token" "ci" {
  user_id               = proxmox_virtual_environment_user.ada.id
  token_name            = "ci"
  comment               = "Pipeline"
  expiration_date       = "2089-01-01T00:00:00Z"
  privileges_separation = false
}

resource "proxmox_virtual_environment_user_token" "bare" {
  user_id    = proxmox_virtual_environment_user.bare.id
  token_name = "bare"
}

resource "proxmox_acl" "token" {
  path     = "/pool/${proxmox_virtual_environment_pool.lab.id}"
  token_id = proxmox_virtual_environment_user_token.bare.id
  role_id  = proxmox_virtual_environment_role.look.id
}

resource "proxmox_acl" "user" {
  path    = "/"
  user_id = proxmox_virtual_environment_user.bare.id
  role_id = "PVEAuditor"
}

resource "proxmox_virtual_environment_acl" "group" {
  path      = "/vms/100"
  group_id  = proxmox_virtual_environment_group.bare.id
  role_id   = "PVEVMUser"
  propagate = false
}

resource "proxmox_virtual_environment_pool" "lab" {
  pool_id = "lab"
  comment = "Trials"
}

resource "proxmox_virtual_environment_pool" "inner" {
  pool_id = "${proxmox_virtual_environment_pool.lab.id}/inner"
}

resource "proxmox_pool_membership" "guest" {
  pool_id = proxmox_virtual_environment_pool.lab.id
  vm_id   = 200
}

resource "proxmox_virtual_environment_pool_membership" "storage" {
  pool_id    = proxmox_virtual_environment_pool.lab.id
  storage_id = "shared"
}

output "token" {
  value     = proxmox_user_token.ci.value
  sensitive = true
}
