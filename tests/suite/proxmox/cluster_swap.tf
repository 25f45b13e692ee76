variable "note" {
  type    = string
  default = "first"
}

resource "proxmox_virtual_environment_cluster_firewall" "cluster" {
  enabled      = true
  input_policy = "REJECT"
}

resource "proxmox_virtual_environment_firewall_alias" "office" {
  name    = "Office"
  cidr    = "192.0.2.0/24"
  comment = var.note
}

resource "proxmox_virtual_environment_firewall_alias" "gateway" {
  node_name = "pve1"
  vm_id     = 100
  name      = "gateway"
  cidr      = "192.0.2.1"
}

resource "proxmox_virtual_environment_firewall_ipset" "admins" {
  name    = "admins"
  comment = var.note

  cidr {
    name = "dc/${proxmox_virtual_environment_firewall_alias.office.name}"
  }
  cidr {
    name    = "192.0.2.99"
    nomatch = true
    comment = "the printer"
  }
}

resource "proxmox_virtual_environment_cluster_firewall_security_group" "web" {
  name    = "web"
  comment = var.note

  rule {
    type    = "in"
    action  = "ACCEPT"
    proto   = "tcp"
    dport   = "80,443"
    log     = "info"
    comment = var.note
  }
  rule {
    type    = "in"
    action  = "ACCEPT"
    macro   = "SSH"
    source  = "+${proxmox_virtual_environment_firewall_ipset.admins.name}"
    enabled = false
  }
}

locals {
  firewalls = {
    cluster   = {}
    node      = { node_name = "pve2" }
    vm        = { node_name = "pve1", vm_id = 100 }
    container = { node_name = "pve1", container_id = 200 }
  }
}

resource "proxmox_virtual_environment_firewall_rules" "each" {
  for_each     = local.firewalls
  node_name    = try(each.value.node_name, null)
  vm_id        = try(each.value.vm_id, null)
  container_id = try(each.value.container_id, null)

  rule {
    security_group = proxmox_virtual_environment_cluster_firewall_security_group.web.name
    iface          = "net0"
    comment        = var.note
  }
  rule {
    type   = "in"
    action = "DROP"
  }
}

resource "proxmox_virtual_environment_firewall_options" "vm" {
  node_name = "pve1"
  vm_id     = 100
  enabled   = true
}

resource "proxmox_virtual_environment_firewall_options" "container" {
  node_name    = "pve1"
  container_id = 200
  ipfilter     = true
}

resource "proxmox_network_linux_vlan" "tagged" {
  node_name = "pve1"
  name      = "eno2.20"
  comment   = var.note
}

resource "proxmox_virtual_environment_network_linux_vlan" "named" {
  node_name = "pve2"
  name      = "storage"
  interface = "eno2"
  vlan      = 30
  address   = "198.51.100.12/24"
  mtu       = 1400
}

resource "proxmox_network_linux_bridge" "plain" {
  node_name = "pve3"
  name      = "vmbr1"
}

resource "proxmox_virtual_environment_network_linux_bridge" "trunk" {
  node_name  = "pve1"
  name       = "vmbr2"
  ports      = ["eno3", "eno4"]
  vlan_aware = true
  address6   = "fd00::11/64"
  comment    = var.note
}

resource "proxmox_hardware_mapping_pci" "gpu" {
  name    = "gpu"
  comment = var.note
  map = [
    { node = "pve1", path = "0000:01:00.0", id = "10de:2684", iommu_group = 14, subsystem_id = "1043:889d" },
    { node = "pve2", path = "0000:02:00", id = "10de:2684", comment = "lower slot" },
  ]
}

resource "proxmox_hagroup" "east" {
  group      = "east"
  nodes      = { pve1 = 2, pve2 = null }
  restricted = true
  comment    = var.note
}
