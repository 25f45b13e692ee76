variables {
  name         = "web"
  nodes        = ["pve1", "pve2", "pve3"]
  datastore_id = "shared"
  image        = "shared:import/debian-13.qcow2"
  ssh_keys     = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExample admin@example.com\n"]
  network      = { cidr = "192.0.2.0/24", gateway = "192.0.2.1", first_host = 20 }
}

run "more_vms_than_nodes_are_refused" {
  command = plan
  variables {
    size = 4
  }
  expect_failures = [var.size]
}

run "too_small_a_network_is_refused" {
  command = plan
  variables {
    network = { cidr = "192.0.2.0/24", gateway = "192.0.2.1", first_host = 254 }
  }
  expect_failures = [var.network]
}

run "image" {
  module {
    source = "./tests/image"
  }
}

run "one_vm_on_dhcp_needs_no_rule_to_keep_apart" {
  variables {
    size    = 1
    network = null
  }
  assert {
    condition     = length(output.rules) == 1 && length(output.addresses) == 0
    error_message = "Expected only the node rule, and no fixed address."
  }
}

run "grown_to_three" {
  variables {
    size = 3
  }
  assert {
    condition     = toset(proxmox_virtual_environment_vm.member[*].node_name) == toset(var.nodes)
    error_message = "Expected one VM on each node."
  }
  assert {
    condition     = proxmox_harule.apart[0].resources == toset([for id in output.vm_ids : "vm:${id}"])
    error_message = "Expected a rule that keeps all three apart."
  }
  assert {
    condition     = proxmox_virtual_environment_vm.member[2].initialization[0].ip_config[0].ipv4[0].address == "192.0.2.22/24"
    error_message = "Expected the third VM at the third address."
  }
}
