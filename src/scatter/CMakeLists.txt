# The scatter and gather operators.
