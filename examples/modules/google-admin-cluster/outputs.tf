output "id" {
  description = "The cluster's full resource name."
  value       = google_gkeonprem_bare_metal_admin_cluster.this.id
}

output "membership" {
  description = "Its fleet membership, which user clusters take as admin_cluster_membership."
  value       = one(google_gkeonprem_bare_metal_admin_cluster.this.fleet[*].membership)
}
