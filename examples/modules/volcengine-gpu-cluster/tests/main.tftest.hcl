variables {
  name       = "training"
  zone       = "cn-beijing-a"
  node_count = 2
  image_id   = "image-ubuntu-gpu"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFDYWOCYXsx/YEGKrwzFq1h/QsJXCohAlanozKzQ9lRc"
}

run "a_type_without_rdma_is_refused" {
  command = plan
  variables {
    instance_type = "ecs.g1.large"
  }
  expect_failures = [var.instance_type]
}

run "two_nodes" {
  assert {
    condition     = length(distinct(output.addresses)) == 2
    error_message = "Expected two nodes, each with an address."
  }
  assert {
    condition     = alltrue([for node in volcengine_ecs_instance.node : node.is_gpu && node.hpc_cluster_id == output.cluster_id])
    error_message = "Expected GPU instances inside the cluster."
  }
}
