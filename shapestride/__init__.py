"""shapestride: CuTe-style layout algebra, pictures, index code and WebGPU data-movement kernels.

Importing it loads the layouts and the algebra. Names that need numpy, sympy or wgpu load on first use.
"""

import os as _os
from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

# In a checkout the four folders stand beside this one; installed, they are inside it.
if not _os.path.isdir(_os.path.join(__path__[0], "layout")):
    __path__.append(_os.path.dirname(__path__[0]))

from shapestride import algebra, layout
from shapestride.algebra import *
from shapestride.layout import *
