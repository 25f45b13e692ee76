name: google-admin-cluster-typescript
description: A bare metal admin cluster, written on the published SDK of the Go provider
runtime: nodejs
