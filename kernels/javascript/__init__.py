"""A kernel as an ES module. `host.js`, in the folder above, runs what such a module returns."""
