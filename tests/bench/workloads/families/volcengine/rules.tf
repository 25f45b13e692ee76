resource "volcengine_vpc" "shared" {
  cidr_block = "172.16.0.0/16"
}

resource "volcengine_security_group" "tier" {
  count  = 4
  vpc_id = volcengine_vpc.shared.id
}

resource "volcengine_security_group_rule" "port" {
  count             = 60
  security_group_id = volcengine_security_group.tier[count.index % 4].id
  direction         = "ingress"
  protocol          = "tcp"
  port_start        = 1000 + count.index
  port_end          = 1000 + count.index
  cidr_ip           = "198.51.100.0/24"
}
