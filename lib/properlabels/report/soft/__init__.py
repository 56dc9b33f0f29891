"""The figures and tables of the soft-label paper. ``items`` lists those that the paper numbers."""
