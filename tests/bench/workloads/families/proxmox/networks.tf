resource "proxmox_network_linux_vlan" "tenant" {
  count     = 12
  node_name = "pve${1 + count.index % 3}"
  name      = "eno2.${100 + count.index}"
}

resource "proxmox_network_linux_bridge" "tenant" {
  count     = 12
  node_name = proxmox_network_linux_vlan.tenant[count.index].node_name
  name      = "vmbr${100 + count.index}"
  ports     = [proxmox_network_linux_vlan.tenant[count.index].name]
}
