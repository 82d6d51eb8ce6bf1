"""The peers' ways to do the workloads, for each family of operators."""

from .kron import KRON
from .median import MEDIAN
from .scatter import SCATTER

FAMILIES = [MEDIAN, SCATTER, KRON]
