terraform {
  required_providers {
    google     = { source = "ironbridge.local/ironbridge/google" }
    openstack  = { source = "ironbridge.local/ironbridge/openstack" }
    proxmox    = { source = "ironbridge.local/ironbridge/proxmox" }
    volcengine = { source = "ironbridge.local/ironbridge/volcengine" }
  }
}
