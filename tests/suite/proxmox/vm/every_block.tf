resource "proxmox_download_file" "image" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "iso"
  url          = "https://images.example/cloud.img"
  overwrite    = false
}

resource "proxmox_virtual_environment_vm" "bare" {
  node_name = "pve1"
  vm_id     = 301
}

resource "proxmox_virtual_environment_vm" "empty_blocks" {
  node_name = "pve1"
  vm_id     = 302

  agent {}
  audio_device {}
  cdrom {}
  cpu {}
  efi_disk {}
  initialization {}
  memory {}
  network_device {}
  operating_system {}
  serial_device {}
  tpm_state {}
  vga {}
  watchdog {}

  disk {
    interface = "virtio0"
  }
}

resource "proxmox_virtual_environment_vm" "full" {
  node_name       = "pve1"
  vm_id           = 303
  name            = "full"
  description     = "Two\nlines"
  tags            = ["b", "a"]
  acpi            = false
  bios            = "ovmf"
  machine         = "q35"
  hotplug         = "disk,network"
  keyboard_layout = "de"
  kvm_arguments   = "-no-reboot"
  on_boot         = false
  scsi_hardware   = "virtio-scsi-single"
  tablet_device   = false
  boot_order      = ["scsi0", "net1"]

  agent {
    enabled = true
    trim    = true
  }
  amd_sev {
    type = "es"
  }
  cpu {
    type       = "host"
    cores      = 4
    hotplugged = 2
    flags      = ["+aes"]
    limit      = 1.5
    units      = 200
    numa       = true
    affinity   = "0-3"
  }
  memory {
    dedicated      = 2048
    floating       = 1024
    shared         = 64
    hugepages      = "2"
    keep_hugepages = true
  }
  numa {
    device    = "numa0"
    cpus      = "0-3"
    memory    = 2048
    hostnodes = "0"
  }
  disk {
    interface    = "scsi0"
    datastore_id = "shared"
    file_id      = proxmox_download_file.image.id
    size         = 20
    iothread     = true
    queues       = 2
    serial       = "root"
    speed {
      read       = 100
      iops_write = 500
    }
  }
  disk {
    interface = "sata1"
    ssd       = true
    cache     = "writeback"
  }
  cdrom {
    file_id   = proxmox_download_file.image.id
    interface = "ide0"
  }
  network_device {
    model      = "e1000"
    vlan_id    = 10
    rate_limit = 12.5
    firewall   = true
  }
  network_device {
    mac_address  = "02:00:00:00:00:01"
    trunks       = "20;30"
    mtu          = 1400
    queues       = 2
    disconnected = true
  }
  hostpci {
    device = "hostpci1"
    id     = "0000:01:00.0"
    pcie   = true
  }
  usb {
    host = "spice"
  }
  virtiofs {
    mapping      = "media"
    expose_acl   = true
    expose_xattr = true
  }
  rng {
    source = "/dev/urandom"
  }
  smbios {
    manufacturer = "Lab, Inc."
    serial       = "ds=nocloud;h=full"
  }
  startup {
    order    = 3
    up_delay = 0
  }
  watchdog {
    enabled = true
    action  = "reset"
  }
  initialization {
    interface = "scsi1"
    type      = "nocloud"
    upgrade   = false
    dns {
      servers = ["192.0.2.1", "192.0.2.2"]
    }
    ip_config {
      ipv4 {
        address = "dhcp"
      }
      ipv6 {
        address = "2001:db8::5/64"
        gateway = "2001:db8::1"
      }
    }
    user_account {
      username = "admin"
      password = "a secret"
      keys     = ["ssh-ed25519 AAAA+/= a@b"]
    }
  }
}

resource "proxmox_virtual_environment_vm" "base" {
  node_name = "pve1"
  vm_id     = 304
  template  = true
  bios      = "ovmf"

  disk {
    interface = "scsi0"
  }
  network_device {}
}

# Its source is on local storage, so it is cloned there and then migrated.
resource "proxmox_virtual_environment_vm" "clone" {
  node_name = "pve2"
  vm_id     = 305

  clone {
    vm_id     = proxmox_virtual_environment_vm.base.vm_id
    node_name = "pve1"
  }
}

data "proxmox_virtual_environment_vms" "tagged" {
  tags = proxmox_virtual_environment_vm.full.tags
}

output "tagged" {
  value = data.proxmox_virtual_environment_vms.tagged.vms
}

output "addresses" {
  value = proxmox_virtual_environment_vm.full.ipv4_addresses
}
