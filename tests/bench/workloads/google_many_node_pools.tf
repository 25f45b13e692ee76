resource "google_gkeonprem_vmware_cluster" "apps" {
  name                     = "apps"
  location                 = "us-west1"
  on_prem_version          = "1.31.0-gke.889"
  admin_cluster_membership = "projects/my-project/locations/global/memberships/admin"

  control_plane_node { replicas = 3 }

  network_config {
    pod_address_cidr_blocks     = ["192.168.0.0/16"]
    service_address_cidr_blocks = ["10.96.0.0/20"]
    dhcp_ip_config { enabled = true }
  }

  load_balancer {
    vip_config {
      control_plane_vip = "10.251.133.6"
      ingress_vip       = "10.251.135.19"
    }
    metal_lb_config {
      address_pools {
        pool      = "services"
        addresses = ["10.251.135.16/28"]
      }
    }
  }
}

resource "google_gkeonprem_vmware_node_pool" "workers" {
  count          = 50
  name           = "workers-${count.index}"
  location       = "us-west1"
  vmware_cluster = google_gkeonprem_vmware_cluster.apps.name

  config {
    image_type           = "ubuntu_containerd"
    replicas             = 3
    cpus                 = 8
    memory_mb            = 16384
    enable_load_balancer = true
  }
}
