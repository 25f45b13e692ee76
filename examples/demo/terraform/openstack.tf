# A server and a volume that the scheduler places by a query, the volume's export to a host outside
# the cloud, and a database whose user may connect from one subnet only.

resource "openstack_compute_instance_v2" "web" {
  name        = "web"
  image_name  = "blank"
  flavor_name = "m1.tiny"

  scheduler_hints {
    query = [">=", "$free_ram_mb", "1024"]
  }
}

resource "openstack_blockstorage_volume_v3" "backup" {
  name = "backup"
  size = 10

  scheduler_hints {
    query = jsonencode([">=", "$free_capacity_gb", 5000])
  }
}

resource "openstack_blockstorage_volume_attach_v3" "tape" {
  volume_id = openstack_blockstorage_volume_v3.backup.id
  host_name = "tape-robot"
  initiator = "iqn.2004-10.test.example:tape-robot"
}

resource "openstack_db_instance_v1" "shop" {
  name      = "shop"
  flavor_id = "2"
  size      = 8

  datastore {
    type    = "mysql"
    version = "8.0"
  }

  user {
    name     = "app"
    password = "demo-password"
    host     = "10.0.0.%"
  }
}
