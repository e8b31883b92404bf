"""One planner for split, concat and copy.

(source piece, destination piece) -> jobs.Job, over common modes
planner: divide each job by an atom, the few elements that move together
programs: like jobs share a shader; schedules: a thread-value layout deals out the atoms
shader: evaluate the layouts at the invocation id, simplify, and print WGSL
"""
