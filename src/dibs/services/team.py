"""Sharing claims with other machines."""

from dibs.errors import StoreUnavailable
from dibs.services.workspace import Workspace
from dibs.store import Store


def store_of(workspace: Workspace) -> Store:
    raise StoreUnavailable("this version has no team store; unset DIBS_STORE")
