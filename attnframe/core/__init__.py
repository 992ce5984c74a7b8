"""The five kinds of stage, and the values that pass between them."""
