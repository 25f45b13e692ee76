resource "volcengine_ecs_hpc_cluster" "training" {
  zone_id = "cn-beijing-a"
  name    = "training"

  tags {
    key   = "team"
    value = "ml"
  }
}
