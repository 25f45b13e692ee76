output "vm_ids" {
  description = "The id of each VM, by its name."
  value       = { for vm in proxmox_virtual_environment_vm.member : vm.name => vm.vm_id }
}

output "addresses" {
  description = "The VMs' IPv4 addresses, in order. Empty with DHCP."
  value       = local.addresses
}

output "rules" {
  description = "The names of the HA rules."
  value       = concat([proxmox_harule.nodes.id], proxmox_harule.apart[*].id)
}
