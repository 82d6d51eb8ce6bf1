"""kograd against NumPy, PyTorch and PaddlePaddle, on the CPU.

The test_*_agrees modules draw random calls on which the results must agree. The test_*_differs
modules pin, on both sides, each difference that docs/migrating.md states.
"""
