"""Triton's layouts, with no dependency on Triton.

attributes   the text of TTGIR's attributes and types
distributed  the kinds that spread a tensor over threads; `shared` has those that lay it out in shared memory
layouts      from_triton and to_triton
"""
