output "cluster_id" {
  description = "The HPC cluster's id."
  value       = volcengine_ecs_hpc_cluster.this.id
}

output "addresses" {
  description = "The nodes' private addresses, in order."
  value       = volcengine_ecs_instance.node[*].primary_ip_address
}

output "security_group_id" {
  description = "The nodes' security group, which admits only the cluster's own network."
  value       = volcengine_security_group.nodes.id
}
