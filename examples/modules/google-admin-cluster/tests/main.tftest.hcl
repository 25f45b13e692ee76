provider "google" {
  project = "test-project"
}

variables {
  name               = "admin"
  location           = "us-west1"
  bare_metal_version = "1.30.0-gke.1930"
  control_plane_ips  = ["10.200.0.2", "10.200.0.3", "10.200.0.4"]
  control_plane_vip  = "10.200.0.5"
}

run "two_machines_are_refused" {
  command = plan
  variables {
    control_plane_ips = ["10.200.0.2", "10.200.0.3"]
  }
  expect_failures = [var.control_plane_ips]
}

run "three_machines" {
  assert {
    condition     = output.id == "projects/test-project/locations/us-west1/bareMetalAdminClusters/admin"
    error_message = "Expected the cluster's full name."
  }
  assert {
    condition     = strcontains(output.membership, "/memberships/")
    error_message = "Expected a fleet membership."
  }
}
