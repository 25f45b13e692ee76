resource "proxmox_hardware_mapping_pci" "gpu" {
  count = 60
  name  = "gpu${count.index}"
  map   = [{ node = "pve1", path = format("0000:%02x:00", count.index + 1), id = "10de:2684", subsystem_id = "1043:889d", iommu_group = count.index }]
}
