resource "volcengine_vpc" "tenant" {
  count      = 8
  cidr_block = "172.16.0.0/16"
}

resource "volcengine_subnet" "tier" {
  count      = 40
  vpc_id     = volcengine_vpc.tenant[count.index % 8].id
  zone_id    = "cn-beijing-a"
  cidr_block = "172.16.${count.index}.0/24"
}

resource "volcengine_security_group" "tier" {
  count  = 16
  vpc_id = volcengine_vpc.tenant[count.index % 8].id
}
