output "guests" {
  description = "The ids of the HA resources."
  value       = local.guests
}

output "rules" {
  description = "The names of the rules."
  value       = concat(proxmox_harule.nodes[*].id, proxmox_harule.affinity[*].id)
}
