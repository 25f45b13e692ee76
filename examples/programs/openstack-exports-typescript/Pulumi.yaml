name: openstack-exports-typescript
description: Exports, scheduler hints and a database user, written on version 3 of the published SDK
runtime: nodejs
