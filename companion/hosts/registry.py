"""The hosts by name, and past sessions wherever they are kept."""

from collections.abc import Mapping

from companion.hosts.base import Host
from companion.hosts.zcode.host import ZCode

HOSTS: Mapping[str, Host] = {host.name: host for host in (ZCode(),)}
