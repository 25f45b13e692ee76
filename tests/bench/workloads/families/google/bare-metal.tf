resource "google_gkeonprem_bare_metal_node_pool" "workers" {
  count              = 20
  name               = "workers-${count.index}"
  location           = "us-west1"
  bare_metal_cluster = google_gkeonprem_bare_metal_cluster.apps[count.index % 8].name

  node_pool_config {
    labels = { tier = "batch" }
    node_configs { node_ip = "10.200.0.11" }
    node_configs { node_ip = "10.200.0.12" }
    taints {
      key    = "dedicated"
      value  = "batch"
      effect = "NO_EXECUTE"
    }
  }
}

resource "google_gkeonprem_bare_metal_cluster" "apps" {
  count                    = 8
  name                     = "apps-${count.index}"
  location                 = "us-west1"
  bare_metal_version       = "1.30.0-gke.1930"
  admin_cluster_membership = "projects/my-project/locations/global/memberships/admin"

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
        node_configs { node_ip = "10.200.0.9" }
      }
    }
  }

  load_balancer {
    port_config { control_plane_load_balancer_port = 443 }
    vip_config {
      control_plane_vip = "10.200.0.13"
      ingress_vip       = "10.200.0.33"
    }
    metal_lb_config {
      address_pools {
        pool      = "services"
        addresses = ["10.200.0.32/28"]
      }
    }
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
