"""The ways of kograd and its peers to do the workloads, for each family of operators."""

from .kron import KRON
from .kron_apply import KRON_APPLY
from .median import MEDIAN
from .quantile import QUANTILE
from .scatter import SCATTER, SCATTER_PLAN
from .sparse_kron import SPARSE_KRON

FAMILIES = [MEDIAN, QUANTILE, SCATTER, SCATTER_PLAN, KRON, KRON_APPLY, SPARSE_KRON]
