resource "openstack_networking_network_v2" "tier" {
  count = 15
  name  = "tier-${count.index}"
}

resource "openstack_networking_subnet_v2" "tier" {
  count      = 15
  network_id = openstack_networking_network_v2.tier[count.index].id
  cidr       = "10.${count.index}.0.0/24"
}

resource "openstack_networking_secgroup_v2" "tier" {
  count = 15
  name  = "tier-${count.index}"
}

resource "openstack_networking_port_v2" "host" {
  count      = 45
  network_id = openstack_networking_subnet_v2.tier[count.index % 15].network_id
}

resource "openstack_networking_port_secgroup_associate_v2" "host" {
  count              = 15
  port_id            = openstack_networking_port_v2.host[count.index].id
  security_group_ids = [openstack_networking_secgroup_v2.tier[count.index].id]
}

resource "openstack_networking_floatingip_v2" "spare" {
  count = 15
  pool  = "public"
}
