resource "openstack_compute_flavor_v2" "size" {
  count       = 30
  name        = "size-${count.index}"
  vcpus       = 1 + count.index
  ram         = 1024
  disk        = 10
  extra_specs = { "hw:cpu_policy" = "shared" }
}

resource "openstack_blockstorage_volume_type_v3" "tier" {
  count = 30
  name  = "tier-${count.index}"
}

resource "openstack_identity_application_credential_v3" "job" {
  count = 30
  name  = "job-${count.index}"
}

resource "openstack_images_image_v2" "release" {
  count            = 30
  name             = "release-${count.index}"
  container_format = "bare"
  disk_format      = "raw"
  local_file_path  = "main.tf"
}
