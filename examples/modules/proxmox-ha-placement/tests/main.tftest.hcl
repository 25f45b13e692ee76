variables {
  name   = "db"
  guests = ["vm:100", "vm:101"]
}

run "too_few_nodes_are_refused" {
  command = plan
  variables {
    keep  = "apart"
    nodes = ["pve1"]
  }
  expect_failures = [var.keep]
}

run "no_rule_by_default" {
  assert {
    condition     = length(output.guests) == 2 && length(output.rules) == 0
    error_message = "Expected two HA resources and no rule."
  }
}

run "apart_on_two_nodes" {
  variables {
    keep             = "apart"
    nodes            = ["pve1", "pve2"]
    only_these_nodes = true
  }
  assert {
    condition     = proxmox_harule.affinity[0].affinity == "negative" && proxmox_harule.nodes[0].strict
    error_message = "Expected a keep-apart rule and a strict node rule."
  }
}
