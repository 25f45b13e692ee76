# All that the sandbox simulates and upstream can make as a plain user.

data "openstack_images_image_v2" "blank" {
  name = "blank"
}

data "openstack_compute_flavor_v2" "tiny" {
  name = "m1.tiny"
}

resource "openstack_compute_servergroup_v2" "apart" {
  name     = "apart"
  policies = ["anti-affinity"]
}

resource "openstack_compute_instance_v2" "web" {
  name        = "web"
  image_name  = "blank"
  flavor_name = "m1.small"
  user_data   = "#cloud-config\n"
  metadata    = { role = "web" }
  tags        = ["web"]
  power_state = "shutoff"

  network {
    name = "private"
  }

  scheduler_hints {
    group = openstack_compute_servergroup_v2.apart.id
    query = ["=", "$host", "node-2"]
  }
}

resource "openstack_compute_instance_v2" "db" {
  name      = "db"
  flavor_id = data.openstack_compute_flavor_v2.tiny.id

  block_device {
    source_type           = "image"
    uuid                  = data.openstack_images_image_v2.blank.id
    destination_type      = "volume"
    volume_size           = 1
    delete_on_termination = true
  }
}

resource "openstack_blockstorage_volume_v3" "data" {
  size     = 1
  metadata = { tier = "gold" }

  scheduler_hints {
    query = jsonencode([">=", "$free_capacity_gb", 5000])
  }
}

resource "openstack_compute_volume_attach_v2" "data" {
  instance_id = openstack_compute_instance_v2.db.id
  volume_id   = openstack_blockstorage_volume_v3.data.id
}

resource "openstack_db_configuration_v1" "tuned" {
  name        = "tuned"
  description = "For many clients"

  datastore {
    type    = "mysql"
    version = "8.0"
  }

  configuration {
    name  = "max_connections"
    value = 200
  }
}

resource "openstack_db_instance_v1" "shop" {
  name             = "shop"
  flavor_id        = data.openstack_compute_flavor_v2.tiny.id
  size             = 1
  volume_type      = "fast"
  configuration_id = openstack_db_configuration_v1.tuned.id

  datastore {
    type    = "mysql"
    version = "8.0"
  }

  user {
    name     = "app"
    password = "first-password"
    host     = "10.0.0.%"
  }
}

resource "openstack_db_database_v1" "orders" {
  instance_id = openstack_db_instance_v1.shop.id
  name        = "orders"
}

resource "openstack_db_user_v1" "reports" {
  instance_id = openstack_db_instance_v1.shop.id
  name        = "reports"
  password    = "second-password"
  databases   = [openstack_db_database_v1.orders.name]
}
