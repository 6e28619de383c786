"""The Ising model. Each group of its methods has a module, over the parameters in ``base``."""

from isingrs.model.exchange import Exchange
from isingrs.model.queries import Queries
from isingrs.model.sampling import Sampling
from isingrs.model.summary import Summary


class IsingModel(Sampling, Queries, Exchange, Summary):
    """The distribution p(x) ∝ exp(Σ J_ij x_i x_j + Σ h_i x_i) over x in {-1, +1}ⁿ. Immutable.

    Parameters
    ----------
    edges : array of shape (k, 2)
        Pairs of variables, by name or by index. Each pair may appear once. Where names are
        integers, pairs are names, except in an array that holds other integers too.
    couplings : array of shape (k,), or float
        J, in the order of ``edges``.
    fields : array of shape (n,)
        h. Its length is the number of variables.
    names : sequence of length n, optional

    Examples
    --------
    >>> from isingrs import IsingModel
    >>> model = IsingModel([("rain", "wet")], [0.8], [-0.5, 0.0], names=["rain", "wet"])
    >>> model
    <IsingModel: 2 variables, 1 edge>
    >>> model.edges
    array([[0, 1]])
    """
