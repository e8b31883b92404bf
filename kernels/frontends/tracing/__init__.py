"""Tracing numpy: stand-ins record a function's moves as an arrangement, which is then cut into pieces of layouts."""
