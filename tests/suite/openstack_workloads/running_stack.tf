# Everything that an import cannot read back, and interfaces and volumes that were attached later.

resource "openstack_images_image_v2" "base" {
  name             = "base"
  container_format = "bare"
  disk_format      = "raw"
  local_file_path  = "main.tf"
  properties       = { os_distro = "debian" }
}

resource "openstack_networking_network_v2" "front" {
  name = "front"
}

resource "openstack_networking_subnet_v2" "front" {
  network_id = openstack_networking_network_v2.front.id
  cidr       = "10.1.0.0/24"
}

resource "openstack_networking_network_v2" "back" {
  name = "back"
}

resource "openstack_networking_subnet_v2" "back" {
  network_id = openstack_networking_network_v2.back.id
  cidr       = "10.2.0.0/24"
}

resource "openstack_networking_router_v2" "edge" {
  name = "edge"
}

resource "openstack_networking_router_interface_v2" "front" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = openstack_networking_subnet_v2.front.id
}

resource "openstack_networking_secgroup_v2" "web" {
  name                 = "web"
  delete_default_rules = true
}

resource "openstack_networking_secgroup_rule_v2" "https" {
  security_group_id = openstack_networking_secgroup_v2.web.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 443
  port_range_max    = 443
}

resource "openstack_networking_port_v2" "web" {
  network_id = openstack_networking_network_v2.front.id

  fixed_ip {
    subnet_id  = openstack_networking_subnet_v2.front.id
    ip_address = "10.1.0.10"
  }
}

resource "openstack_compute_keypair_v2" "deploy" {
  name = "deploy"
}

resource "openstack_compute_servergroup_v2" "apart" {
  name     = "apart"
  policies = ["anti-affinity"]
}

resource "openstack_compute_instance_v2" "web" {
  name         = "web"
  image_id     = openstack_images_image_v2.base.id
  flavor_name  = "m1.tiny"
  key_pair     = openstack_compute_keypair_v2.deploy.name
  user_data    = "#cloud-config\n"
  config_drive = true
  tags         = ["web"]

  network {
    uuid = openstack_networking_subnet_v2.front.network_id
  }

  network {
    port           = openstack_networking_port_v2.web.id
    access_network = true
  }

  personality {
    file    = "/etc/motd"
    content = "Welcome"
  }

  scheduler_hints {
    group = openstack_compute_servergroup_v2.apart.id
  }
}

resource "openstack_compute_instance_v2" "db" {
  name            = "db"
  flavor_name     = "m1.tiny"
  security_groups = [openstack_networking_secgroup_v2.web.id]
  depends_on      = [openstack_networking_subnet_v2.back]

  block_device {
    source_type           = "image"
    uuid                  = openstack_images_image_v2.base.id
    destination_type      = "volume"
    volume_size           = 1
    volume_type           = "fast"
    delete_on_termination = true
  }

  network {
    name = "back"
  }
}

resource "openstack_networking_port_v2" "db" {
  network_id         = openstack_networking_subnet_v2.front.network_id
  security_group_ids = [openstack_networking_secgroup_v2.web.id]
  depends_on         = [openstack_networking_port_v2.web]
}

resource "openstack_compute_interface_attach_v2" "db" {
  instance_id = openstack_compute_instance_v2.db.id
  port_id     = openstack_networking_port_v2.db.id
}

resource "openstack_blockstorage_volume_v3" "data" {
  size     = 1
  image_id = openstack_images_image_v2.base.id
}

resource "openstack_compute_volume_attach_v2" "data" {
  instance_id = openstack_compute_instance_v2.db.id
  volume_id   = openstack_blockstorage_volume_v3.data.id
  multiattach = true
}

resource "openstack_blockstorage_volume_v3" "backup" {
  size = 1

  scheduler_hints {
    different_host = [openstack_blockstorage_volume_v3.data.id]
  }
}

resource "openstack_blockstorage_volume_attach_v3" "backup" {
  volume_id = openstack_blockstorage_volume_v3.backup.id
  host_name = "tape-robot"
  initiator = "iqn.2004-10.test.example:tape-robot"
}
