resource "proxmox_virtual_environment_firewall_alias" "site" {
  count = 60
  name  = "site${count.index}"
  cidr  = "10.${count.index}.0.0/16"
}

resource "proxmox_virtual_environment_cluster_firewall_security_group" "service" {
  count = 20
  name  = "service${count.index}"
  dynamic "rule" {
    for_each = range(3)
    content {
      type   = "in"
      action = "ACCEPT"
      proto  = "tcp"
      dport  = 1000 + rule.value
    }
  }
}

resource "proxmox_virtual_environment_firewall_options" "guest" {
  count     = 30
  node_name = "pve1"
  vm_id     = 1000 + 3 * count.index
  enabled   = true
}

resource "proxmox_virtual_environment_firewall_rules" "guest" {
  count     = 30
  node_name = "pve1"
  vm_id     = 1000 + 3 * count.index
  dynamic "rule" {
    for_each = range(3)
    content {
      type   = "in"
      action = "ACCEPT"
      proto  = "tcp"
      dport  = 1000 + rule.value
    }
  }
}
