resource "proxmox_virtual_environment_firewall_rules" "cluster" {
  dynamic "rule" {
    for_each = range(150)
    content {
      type   = "in"
      action = "ACCEPT"
      proto  = "tcp"
      dport  = 1000 + rule.value
    }
  }
}

resource "proxmox_virtual_environment_firewall_ipset" "blocked" {
  name = "blocked"
  dynamic "cidr" {
    for_each = range(250)
    content {
      name = "10.${cidr.value}.0.0/16"
    }
  }
}
