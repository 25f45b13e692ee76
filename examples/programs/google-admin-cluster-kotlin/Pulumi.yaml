name: google-admin-cluster-kotlin
description: A bare metal admin cluster, written on the published SDK of the Go provider
runtime:
  name: java
  options:
    # `mvn package` builds it.
    binary: target/app.jar
