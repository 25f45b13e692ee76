variable "name" {
  description = "Name of the server, and start of its volumes' names."
  type        = string

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9-]{0,62}$", var.name))
    error_message = "The name becomes a host name: use up to 63 letters, digits and hyphens."
  }
}

variable "image" {
  description = "Name of the image to boot."
  type        = string
}

variable "flavor" {
  description = "Name of the flavor."
  type        = string
}

variable "network_ids" {
  description = "Networks to join, in order. With none, Nova chooses."
  type        = list(string)
  default     = []
}

variable "key_pair" {
  description = "Name of the key pair that may log in."
  type        = string
  default     = null
}

variable "volumes" {
  description = "Data volumes by name: size in GB, and a volume type if not the default."
  type        = map(object({ size = number, type = optional(string) }))
  default     = {}

  validation {
    condition     = alltrue([for volume in var.volumes : volume.size >= 1 && floor(volume.size) == volume.size])
    error_message = "Each size must be a whole number of GB, from 1."
  }
}
