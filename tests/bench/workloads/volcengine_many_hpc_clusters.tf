resource "volcengine_ecs_hpc_cluster" "training" {
  count        = 100
  zone_id      = "cn-beijing-a"
  name         = "training-${count.index}"
  project_name = "default"

  tags {
    key   = "team"
    value = "ml"
  }
}
