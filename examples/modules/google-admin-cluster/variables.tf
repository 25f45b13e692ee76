variable "name" {
  description = "Name of the cluster."
  type        = string

  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$", var.name))
    error_message = "Use up to 40 lower-case letters, digits and inner hyphens, starting with a letter."
  }
}

variable "location" {
  description = "The Google Cloud region that keeps the cluster's record."
  type        = string
}

variable "bare_metal_version" {
  description = "Version of Google Distributed Cloud, such as 1.30.0-gke.1930."
  type        = string
}

variable "control_plane_ips" {
  description = "Addresses of the machines for the control plane."
  type        = list(string)

  validation {
    condition     = length(var.control_plane_ips) % 2 == 1 && length(distinct(var.control_plane_ips)) == length(var.control_plane_ips)
    error_message = "Give an odd number of different machines, so that etcd has a majority."
  }

  validation {
    condition     = alltrue([for ip in var.control_plane_ips : can(cidrnetmask("${ip}/32"))])
    error_message = "Each must be an IPv4 address."
  }
}

variable "control_plane_vip" {
  description = "The address at which the Kubernetes API answers."
  type        = string

  validation {
    condition     = can(cidrnetmask("${var.control_plane_vip}/32")) && !contains(var.control_plane_ips, var.control_plane_vip)
    error_message = "It must be an IPv4 address that no machine has."
  }
}

variable "ranges" {
  description = "Address ranges for pods and for services."
  type        = object({ pods = string, services = string })
  default     = { pods = "192.168.0.0/16", services = "10.96.0.0/20" }

  validation {
    condition     = can(cidrnetmask(var.ranges.pods)) && can(cidrnetmask(var.ranges.services))
    error_message = "Both must be IPv4 ranges, such as 10.96.0.0/20."
  }
}
