"""All drawing. These modules know the values of the other folders; the values know nothing of them.

drawing     `draw` and `table`, which read the options
views       the default picture of each type, as Grids; `tensors`, `hardware` and `kernels` add those that need numpy
overlays    what the options add to a Grid: tiles, highlights; `cells` and `owners` have the colourings
operations  which cells of an operation's operands and result are one element
boards      Grids placed, by `figures` and `runs`, in a `scene` of boxes, lines and text, for `svg` and `tikz`
text        Grids as tables
interactive Grids as data for the scripts in `viewer/`
"""
