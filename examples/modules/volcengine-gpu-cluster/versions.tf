terraform {
  required_providers {
    volcengine = { source = "volcengine/volcengine" }
  }
}
