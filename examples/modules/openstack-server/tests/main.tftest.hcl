variables {
  name   = "web"
  image  = "blank"
  flavor = "m1.tiny"
}

run "an_empty_volume_is_refused" {
  command = plan
  variables {
    volumes = { data = { size = 0 } }
  }
  expect_failures = [var.volumes]
}

run "one_volume" {
  variables {
    volumes = { data = { size = 10 } }
  }
  assert {
    condition     = startswith(output.devices["data"], "/dev/")
    error_message = "Expected the volume to be attached."
  }
}

run "a_second_volume_keeps_the_server" {
  variables {
    volumes = { data = { size = 10 }, logs = { size = 5, type = "bulk" } }
  }
  assert {
    condition     = output.id == run.one_volume.id && output.devices["logs"] != output.devices["data"]
    error_message = "Expected the same server with two devices."
  }
}
