resource "openstack_networking_network_v2" "tier" {
  count = 6
  name  = "tier-${count.index}"
}

resource "openstack_networking_subnet_v2" "tier" {
  count      = 6
  network_id = openstack_networking_network_v2.tier[count.index].id
  cidr       = "10.${count.index}.0.0/24"
}

resource "openstack_networking_router_v2" "edge" {
  count = 3
  name  = "edge-${count.index}"
}

resource "openstack_networking_router_interface_v2" "tier" {
  count     = 6
  router_id = openstack_networking_router_v2.edge[count.index % 3].id
  subnet_id = openstack_networking_subnet_v2.tier[count.index].id
}

resource "openstack_networking_router_route_v2" "site" {
  count            = 30
  router_id        = openstack_networking_router_interface_v2.tier[count.index % 6].router_id
  destination_cidr = "192.168.${count.index}.0/24"
  next_hop         = "10.${count.index % 6}.0.254"
}

resource "openstack_networking_subnet_route_v2" "site" {
  count            = 30
  subnet_id        = openstack_networking_subnet_v2.tier[count.index % 6].id
  destination_cidr = "192.168.${count.index}.0/24"
  next_hop         = "10.${count.index % 6}.0.254"
}
