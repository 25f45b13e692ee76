variable "name" {
  description = "Start of the rules' names."
  type        = string

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9_-]*$", var.name))
    error_message = "The name must be a letter, and then letters, digits, - or _."
  }
}

variable "guests" {
  description = "The guests to keep running, such as vm:100 or ct:200."
  type        = set(string)

  validation {
    condition     = length(var.guests) > 0 && alltrue([for id in var.guests : can(regex("^(vm|ct):[1-9][0-9]{2,8}$", id))])
    error_message = "Give one or more guests, each like vm:100 or ct:200."
  }
}

variable "nodes" {
  description = "The nodes that the guests prefer. With none, any node will do."
  type        = set(string)
  default     = []
}

variable "only_these_nodes" {
  description = "Stops the guests rather than run them on any other node."
  type        = bool
  default     = false

  validation {
    condition     = !var.only_these_nodes || length(var.nodes) > 0
    error_message = "Name the nodes that the guests are confined to."
  }
}

variable "keep" {
  description = "Whether the guests run together, apart, or anyhow."
  type        = string
  default     = "anyhow"

  validation {
    condition     = contains(["together", "apart", "anyhow"], var.keep)
    error_message = "Use together, apart or anyhow."
  }

  validation {
    condition     = var.keep == "anyhow" || length(var.guests) > 1
    error_message = "It takes two guests to be together or apart."
  }

  validation {
    condition     = var.keep != "apart" || length(var.nodes) == 0 || length(var.nodes) >= length(var.guests)
    error_message = "Guests that are kept apart need a node each."
  }
}
