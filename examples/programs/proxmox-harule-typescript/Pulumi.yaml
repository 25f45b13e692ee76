name: proxmox-harule-typescript
description: An HA rule, written on the published SDK of the Go provider
runtime: nodejs
