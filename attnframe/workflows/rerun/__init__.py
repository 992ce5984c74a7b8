"""`rerun`: a run or a comparison again, from its own record."""
