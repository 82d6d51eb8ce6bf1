# Kronecker products.
