"""The figures and tables of the CMLL paper. ``items`` lists those that the paper numbers."""
