"""Prints the devices that cloud-init would format, given user data, on a VM with a temporary disk."""
import sys

from cloudinit import helpers
from cloudinit.sources import DataSourceAzure


class Azure:
    def get_config_obj(self):
        return DataSourceAzure.BUILTIN_CLOUD_EPHEMERAL_DISK_CONFIG


merged = helpers.ConfigMerger(datasource=Azure(), additional_fns=[sys.argv[1]]).cfg
for filesystem in merged["fs_setup"]:
    print(filesystem["device"], filesystem["filesystem"])
