"""The CMLL paper: what it prints, the contrasts that test it, and its claims with their checks."""
