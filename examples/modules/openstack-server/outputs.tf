output "id" {
  description = "The server's id."
  value       = openstack_compute_instance_v2.this.id
}

output "address" {
  description = "Its first IPv4 address."
  value       = openstack_compute_instance_v2.this.access_ip_v4
}

output "devices" {
  description = "The device that Nova reports for each volume, by the volume's name."
  value       = { for name, attachment in openstack_compute_volume_attach_v2.data : name => attachment.device }
}
