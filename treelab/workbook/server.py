"""Two parts of the Jupyter server, changed so that a user's other Jupyter set-up does no harm."""

import secrets
from typing import Any

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.auth.identity import PasswordIdentityProvider
from traitlets import validate


class OwnPythonKernel(KernelSpecManager):
    """`python3` always means the Python that treelab is installed in. Other kernels stay."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name.lower() != "python3":
            return super().get_kernel_spec(kernel_name)
        return self.kernel_spec_class(resource_dir=RESOURCES, **get_kernel_dict())


class TokenAlwaysOn(PasswordIdentityProvider):
    """Make up a token even if a configuration file has turned tokens off, or saved a password."""

    need_token = True

    @validate("token")
    def _never_empty(self, proposal: Any) -> str:
        if proposal.value:
            return proposal.value
        self.token_generated = True
        return secrets.token_hex(24)
