"""Bank files and answer files, read as people save them.

`reading` takes a bank through `formats`, `layouts` and `rows`, in that order.
"""
