resource "openstack_networking_network_v2" "tier" {
  count = 1
  name  = "tier-${count.index}"
}

resource "openstack_networking_subnet_v2" "tier" {
  count      = 1
  network_id = openstack_networking_network_v2.tier[count.index].id
  cidr       = "10.${count.index}.0.0/24"
}

resource "openstack_compute_keypair_v2" "web" {
  count      = 20
  name       = "web-${count.index}"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f deploy"
}

resource "openstack_compute_servergroup_v2" "web" {
  count    = 10
  name     = "web-${count.index}"
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "web" {
  count       = 20
  name        = "web-${count.index}"
  image_name  = "blank"
  flavor_name = "m1.tiny"
  key_pair    = openstack_compute_keypair_v2.web[count.index].name
  network {
    uuid = openstack_networking_subnet_v2.tier[0].network_id
  }
}

resource "openstack_blockstorage_volume_v3" "data" {
  count = 20
  size  = 1
}

resource "openstack_compute_volume_attach_v2" "data" {
  count       = 20
  instance_id = openstack_compute_instance_v2.web[count.index].id
  volume_id   = openstack_blockstorage_volume_v3.data[count.index].id
}
