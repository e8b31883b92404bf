"""Index code, and split, concat and copy kernels for WebGPU. Only running a kernel needs wgpu."""

from typing import TYPE_CHECKING

from shapestride.layout.lazy import lazy_names

if TYPE_CHECKING:
    from .codegen import index_code
    from .guards import thread_partition
    from .kernel import Kernel
    from .operations import concat_kernel, copy_kernel, split_kernel
else:
    __getattr__ = lazy_names(
        __name__,
        {
            ".codegen": "index_code",
            ".guards": "thread_partition",
            ".kernel": "Kernel",
            ".operations": "concat_kernel copy_kernel split_kernel",
        },
    )

__all__ = ["Kernel", "concat_kernel", "copy_kernel", "index_code", "split_kernel", "thread_partition"]
