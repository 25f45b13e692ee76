variable "name" {
  description = "Name of the cluster, and start of all other names."
  type        = string

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9-]{1,49}$", var.name))
    error_message = "Use 2 to 50 letters, digits and hyphens, starting with a letter."
  }
}

variable "zone" {
  description = "The zone of the cluster and all its nodes, such as cn-beijing-a."
  type        = string
}

variable "node_count" {
  description = "How many GPU instances to run."
  type        = number

  validation {
    condition     = var.node_count >= 0 && floor(var.node_count) == var.node_count
    error_message = "It must be a whole number."
  }
}

variable "instance_type" {
  description = "A type of the HPC families, which have RDMA."
  type        = string
  default     = "ecs.hpcpni2.28xlarge"

  validation {
    condition     = startswith(var.instance_type, "ecs.hpc")
    error_message = "Only ecs.hpc* types can join an HPC cluster."
  }
}

variable "image_id" {
  description = "The image to boot. Changing it wipes the nodes' system volumes."
  type        = string
}

variable "public_key" {
  description = "The SSH key that may log in, as a line of authorized_keys."
  type        = string
}

variable "cidr_block" {
  description = "Address range of the cluster's own network."
  type        = string
  default     = "172.16.0.0/20"

  validation {
    condition     = can(cidrnetmask(var.cidr_block))
    error_message = "It must be an IPv4 range."
  }
}
