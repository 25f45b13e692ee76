resource "volcengine_ecs_hpc_cluster" "training" {
  zone_id      = "cn-beijing-a"
  name         = "training"
  project_name = "default"

  tags {
    key   = "team"
    value = "ml"
  }
}
