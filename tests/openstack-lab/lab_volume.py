# OpenStack is installed apart from the type checker, and publishes no types.
# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""A Cinder driver that stores nothing and describes each volume as an iSCSI target."""

import io
from typing import Any

from cinder import exception
from cinder.volume import driver

CAPACITY_GB = {"fast": 1000, "bulk": 100000}


class VolumeDriver(driver.VolumeDriver):
    VERSION = "1.0"

    def _nothing_to_do(self, *args: Any, **kwargs: Any) -> None:
        return None

    check_for_setup_error = delete_volume = extend_volume = _nothing_to_do
    create_snapshot = delete_snapshot = revert_to_snapshot = _nothing_to_do
    create_volume_from_snapshot = create_cloned_volume = _nothing_to_do
    create_export = ensure_export = remove_export = terminate_connection = (
        _nothing_to_do
    )
    copy_image_to_volume = _nothing_to_do

    def create_volume(self, volume: Any) -> None:
        if "lab_fail" in volume.metadata:
            raise exception.VolumeBackendAPIException(
                data="failure asked for by lab_fail"
            )

    def clone_image(self, *args: Any, **kwargs: Any) -> tuple[None, bool]:
        return None, True

    def copy_volume_to_image(
        self, context: Any, volume: Any, image_service: Any, image_meta: Any
    ) -> None:
        image_service.update(context, image_meta["id"], {}, io.BytesIO(bytes(1 << 20)))

    def retype(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def migrate_volume(self, *args: Any, **kwargs: Any) -> tuple[bool, None]:
        return True, None

    def initialize_connection(
        self, volume: Any, connector: Any, **kwargs: Any
    ) -> dict[str, object]:
        return {
            "driver_volume_type": "iscsi",
            "data": {
                "volume_id": volume.id,
                "target_discovered": False,
                "target_portal": f"127.0.0.1:{self.configuration.target_port}",
                "target_iqn": f"iqn.2010-10.org.openstack:volume-{volume.id}",
                "target_lun": 0,
                "auth_method": "CHAP",
                "auth_username": f"user-{volume.id[:8]}",
                "auth_password": f"chap-{volume.id[-12:]}",
            },
        }

    def get_volume_stats(self, refresh: bool = False) -> dict[str, object]:
        name = self.configuration.volume_backend_name
        return {
            "volume_backend_name": name,
            "vendor_name": "lab",
            "driver_version": self.VERSION,
            "storage_protocol": "iSCSI",
            "multiattach": True,
            "reserved_percentage": 0,
            "total_capacity_gb": CAPACITY_GB[name],
            "free_capacity_gb": CAPACITY_GB[name],
        }
