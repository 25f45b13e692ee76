resource "google_gkeonprem_bare_metal_admin_cluster" "admin" {
  name               = "admin"
  location           = "us-west1"
  bare_metal_version = "1.30.0-gke.1930"

  network_config {
    island_mode_cidr {
      pod_address_cidr_blocks     = ["10.240.0.0/13"]
      service_address_cidr_blocks = ["172.26.0.0/16"]
    }
  }

  control_plane {
    control_plane_node_pool_config {
      node_pool_config {
        operating_system = "LINUX"
        node_configs { node_ip = "10.200.0.2" }
        node_configs { node_ip = "10.200.0.3" }
        node_configs { node_ip = "10.200.0.4" }
      }
    }
  }

  load_balancer {
    port_config { control_plane_load_balancer_port = 443 }
    vip_config { control_plane_vip = "10.200.0.5" }
  }

  storage {
    lvp_node_mounts_config {
      path          = "/mnt/localpv-disk"
      storage_class = "local-disks"
    }
    lvp_share_config {
      lvp_config {
        path          = "/mnt/localpv-share"
        storage_class = "local-shared"
      }
    }
  }
}
