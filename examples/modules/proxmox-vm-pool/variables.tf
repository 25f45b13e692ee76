variable "name" {
  description = "Start of the VMs' and the rules' names, and the VMs' tag."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.name))
    error_message = "The name must be a lower-case letter, and then such letters, digits or -."
  }
}

variable "nodes" {
  description = "The nodes that the VMs may run on. They start on the first ones."
  type        = list(string)

  validation {
    condition     = length(var.nodes) == length(distinct(var.nodes))
    error_message = "Name each node once."
  }
}

variable "size" {
  description = "How many VMs there are."
  type        = number
  default     = 2

  validation {
    condition     = var.size >= 1 && floor(var.size) == var.size
    error_message = "The size must be a whole number from 1."
  }

  validation {
    condition     = var.size <= length(var.nodes)
    error_message = "VMs that are kept apart need a node each."
  }
}

variable "image" {
  description = "A cloud image that all the nodes can read, such as shared:import/debian-13.qcow2."
  type        = string

  validation {
    condition     = can(regex("^[^:]+:import/.+$", var.image))
    error_message = "The image must be a file of content type import, like STORAGE:import/NAME."
  }
}

variable "datastore_id" {
  description = "The storage for the disks. All the nodes must share it."
  type        = string
}

variable "ssh_keys" {
  description = "The public keys that may log in."
  type        = list(string)

  validation {
    condition     = length(var.ssh_keys) > 0 && alltrue([for key in var.ssh_keys : can(regex("^(ssh|ecdsa|sk)-\\S+ \\S+", trimspace(key)))])
    error_message = "Give one or more public keys, each like a line of authorized_keys."
  }
}

variable "username" {
  description = "The account that cloud-init makes."
  type        = string
  default     = "admin"
}

variable "bridge" {
  description = "The bridge that the VMs connect to."
  type        = string
  default     = "vmbr0"
}

variable "network" {
  description = "Fixed addresses: the network, its gateway, and the first VM's host number. Null means DHCP."
  type        = object({ cidr = string, gateway = string, first_host = number })
  default     = null

  validation {
    condition     = var.network == null || can(cidrnetmask(var.network.cidr)) && can(cidrhost(var.network.cidr, var.network.first_host + var.size))
    error_message = "The network must be an IPv4 range with room for every VM from first_host on."
  }
}

variable "cores" {
  description = "CPU cores of each VM."
  type        = number
  default     = 2

  validation {
    condition     = var.cores >= 1 && floor(var.cores) == var.cores
    error_message = "The cores must be a whole number from 1."
  }
}

variable "memory_mib" {
  description = "Memory of each VM, in MiB."
  type        = number
  default     = 2048

  validation {
    condition     = var.memory_mib >= 64 && floor(var.memory_mib) == var.memory_mib
    error_message = "The memory must be a whole number from 64."
  }
}

variable "disk_gib" {
  description = "Size of each VM's disk, in GiB. It can grow later, but not shrink."
  type        = number
  default     = 20

  validation {
    condition     = var.disk_gib >= 1 && floor(var.disk_gib) == var.disk_gib
    error_message = "The disk size must be a whole number from 1."
  }
}
