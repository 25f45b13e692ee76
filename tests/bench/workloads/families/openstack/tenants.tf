resource "openstack_identity_project_v3" "team" {
  count = 25
  name  = "team-${count.index}"
}

resource "openstack_identity_user_v3" "lead" {
  count = 25
  name  = "lead-${count.index}"
}

resource "openstack_identity_group_v3" "team" {
  count = 25
  name  = "team-${count.index}"
}

resource "openstack_identity_role_v3" "duty" {
  count = 5
  name  = "duty-${count.index}"
}

resource "openstack_identity_user_membership_v3" "lead" {
  count    = 25
  user_id  = openstack_identity_user_v3.lead[count.index].id
  group_id = openstack_identity_group_v3.team[count.index].id
}

resource "openstack_identity_role_assignment_v3" "lead" {
  count      = 25
  project_id = openstack_identity_project_v3.team[count.index].id
  user_id    = openstack_identity_user_v3.lead[count.index].id
  role_id    = openstack_identity_role_v3.duty[count.index % 5].id
}

resource "openstack_compute_quotaset_v2" "team" {
  count      = 25
  project_id = openstack_identity_project_v3.team[count.index].id
  instances  = 20
}

resource "openstack_networking_quota_v2" "team" {
  count      = 25
  project_id = openstack_identity_project_v3.team[count.index].id
  network    = 2
}
