"""Running a manifest through wgpu. Nothing outside this package imports it."""

from shapestride.layout.errors import LayoutError

try:
    import wgpu  # noqa: F401
except ImportError:
    raise LayoutError(
        "running a kernel needs wgpu: `pip install wgpu`, or install shapestride with its `gpu` extra"
    ) from None

from .binding import BoundKernel
from .devices import default_device, schedule_for
from .transfers import execute

__all__ = ["BoundKernel", "default_device", "execute", "schedule_for"]
