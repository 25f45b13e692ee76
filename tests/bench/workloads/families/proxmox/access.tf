resource "proxmox_virtual_environment_group" "team" {
  count    = 20
  group_id = "team-${count.index}"
}

resource "proxmox_virtual_environment_role" "custom" {
  count      = 20
  role_id    = "Custom${count.index}"
  privileges = ["VM.Audit", "VM.Console"]
}

resource "proxmox_virtual_environment_user" "person" {
  count   = 60
  user_id = "person${count.index}@pve"
  groups  = [proxmox_virtual_environment_group.team[count.index % 20].group_id]

  # The Go provider would take the grants below for its own.
  lifecycle {
    ignore_changes = [acl]
  }
}

resource "proxmox_acl" "person" {
  count   = 60
  path    = "/vms/${1000 + count.index}"
  user_id = proxmox_virtual_environment_user.person[count.index].user_id
  role_id = proxmox_virtual_environment_role.custom[count.index % 20].role_id
}

resource "proxmox_user_token" "person" {
  count      = 60
  user_id    = proxmox_virtual_environment_user.person[count.index].user_id
  token_name = "automation"
}
