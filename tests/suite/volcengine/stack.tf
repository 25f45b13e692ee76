# Every type and nearly every attribute. Objects of one kind are chained, so that their ids are the
# same in every run.
variable "changed" {
  default = false
}

locals {
  word    = var.changed ? "second" : "first"
  project = var.changed ? "production" : "research"
}

data "volcengine_zones" "all" {}

data "volcengine_ecs_instance_types" "gpu" {
  image_id = "image-ubuntu-gpu"
}

data "volcengine_images" "ubuntu" {
  name_regex = "^Ubuntu"
}

resource "volcengine_vpc" "it" {
  cidr_block   = "10.0.0.0/16"
  vpc_name     = local.word
  description  = local.word
  dns_servers  = var.changed ? [] : ["10.0.0.53"]
  enable_ipv6  = true
  project_name = local.project
  tags {
    key   = "word"
    value = local.word
  }
}

resource "volcengine_subnet" "it" {
  vpc_id          = volcengine_vpc.it.id
  zone_id         = data.volcengine_zones.all.zones[0].id
  cidr_block      = "10.0.1.0/24"
  ipv6_cidr_block = 17
  subnet_name     = local.word
  tags {
    key   = local.word
    value = "yes"
  }
}

resource "volcengine_security_group" "one" {
  vpc_id              = volcengine_subnet.it.vpc_id
  security_group_name = local.word
  project_name        = local.project
}

resource "volcengine_security_group" "two" {
  vpc_id = volcengine_security_group.one.vpc_id
}

resource "volcengine_security_group_rule" "ssh" {
  security_group_id = volcengine_security_group.one.id
  direction         = "ingress"
  protocol          = "tcp"
  port_start        = 22
  port_end          = 22
  cidr_ip           = "2001:db8::/32"
}

resource "volcengine_security_group_rule" "peers" {
  security_group_id = volcengine_security_group.one.id
  direction         = "egress"
  protocol          = "all"
  port_start        = -1
  port_end          = -1
  source_group_id   = volcengine_security_group.two.id
  policy            = "drop"
  priority          = 7
  description       = "first"
}

resource "volcengine_ecs_key_pair" "it" {
  key_pair_name = "operators"
  public_key    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 tester"
  description   = local.word
  project_name  = local.project
}

resource "volcengine_ecs_hpc_cluster" "it" {
  zone_id      = volcengine_subnet.it.zone_id
  name         = local.word
  project_name = local.project
}

resource "volcengine_ecs_instance" "gpu" {
  instance_type             = "ecs.hpcpni2.28xlarge"
  image_id                  = var.changed ? "image-velinux" : "image-ubuntu-gpu"
  hpc_cluster_id            = volcengine_ecs_hpc_cluster.it.id
  instance_name             = local.word
  host_name                 = "node-1"
  key_pair_name             = volcengine_ecs_key_pair.it.key_pair_name
  user_data                 = base64encode("echo ${local.word}")
  subnet_id                 = volcengine_subnet.it.id
  security_group_ids        = [var.changed ? volcengine_security_group.two.id : volcengine_security_group.one.id]
  system_volume_type        = "ESSD_PL0"
  system_volume_size        = var.changed ? 60 : 40
  ipv6_address_count        = 2
  install_run_command_agent = true
  project_name              = local.project
  data_volumes {
    volume_type          = "ESSD_PL1"
    size                 = 100
    delete_with_instance = false
  }
  secondary_network_interfaces {
    subnet_id          = volcengine_subnet.it.id
    security_group_ids = [volcengine_security_group.one.id]
  }
  eip_address {
    bandwidth_mbps = 5
  }
  # Upstream drops the block from state, and would then replace the instance.
  lifecycle {
    ignore_changes = [eip_address]
  }
  tags {
    key   = "word"
    value = local.word
  }
}

resource "volcengine_ecs_instance" "prepaid" {
  depends_on           = [volcengine_ecs_instance.gpu]
  instance_type        = "ecs.ebmg3i.48xlarge"
  image_id             = "image-ubuntu"
  password             = "Password-${local.word}"
  subnet_id            = volcengine_subnet.it.id
  security_group_ids   = [volcengine_security_group.one.id]
  system_volume_type   = "ESSD_PL0"
  system_volume_size   = 40
  instance_charge_type = "PrePaid"
  period               = var.changed ? 5 : 2
  auto_renew_period    = 3
  deployment_set_id    = var.changed ? "dps-000002" : "dps-000001"
  eip_id               = "eip-000001"
  cpu_options {
    threads_per_core = 1
    numa_per_socket  = 2
  }
}

data "volcengine_ecs_hpc_clusters" "it" {
  ids = [volcengine_ecs_instance.gpu.hpc_cluster_id]
}
