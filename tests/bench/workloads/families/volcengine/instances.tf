data "volcengine_images" "ubuntu" {
  instance_type_id = "ecs.hpcpni2.28xlarge"
  name_regex       = "^Ubuntu 22.04 with GPU Driver"
}

resource "volcengine_vpc" "shared" {
  cidr_block = "172.16.0.0/16"
}

resource "volcengine_subnet" "nodes" {
  vpc_id     = volcengine_vpc.shared.id
  zone_id    = "cn-beijing-a"
  cidr_block = "172.16.0.0/24"
}

resource "volcengine_security_group" "nodes" {
  vpc_id = volcengine_vpc.shared.id
}

resource "volcengine_ecs_hpc_cluster" "training" {
  zone_id      = "cn-beijing-a"
  name         = "training"
  project_name = "default"
}

resource "volcengine_ecs_key_pair" "node" {
  count         = 30
  key_pair_name = "node-${count.index}"
  key_file      = "node-${count.index}.pem"
  project_name  = "default"
}

resource "volcengine_ecs_instance" "node" {
  count              = 30
  instance_name      = "node-${count.index}"
  instance_type      = "ecs.hpcpni2.28xlarge"
  image_id           = data.volcengine_images.ubuntu.images[0].image_id
  hpc_cluster_id     = volcengine_ecs_hpc_cluster.training.id
  key_pair_name      = volcengine_ecs_key_pair.node[count.index].key_pair_name
  subnet_id          = volcengine_subnet.nodes.id
  security_group_ids = [volcengine_security_group.nodes.id]
  system_volume_type = "ESSD_PL0"
  system_volume_size = 100
}
