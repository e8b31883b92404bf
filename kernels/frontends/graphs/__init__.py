"""Reading ONNX graphs. Nothing outside this package imports onnx."""

from shapestride.layout.errors import LayoutError

try:
    import onnx  # noqa: F401
except ImportError:
    raise LayoutError("reading ONNX models needs shapestride's `onnx` extra: `pip install onnx onnxscript`") from None

from .chains import chains_of
from .interpreter import traced
from .models import folded, loaded

__all__ = ["chains_of", "folded", "loaded", "traced"]
