"""The account of how samples were drawn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SamplingRun:
    """What one method did. Where it drew several components, each figure is the largest.

    Attributes
    ----------
    method : str
    n_variables : int
        How many variables it drew.
    exact : bool
        Whether the rows follow the model's law by construction.
    sweeps : int
        The length of each row's chain; 0 for the junction tree.
    n_temperatures : int
        The rungs of the ladder in tempering, else 1.
    r_hat, autocorrelation : float or None
        The worst R-hat between chains from different starts, and the strongest correlation between
        a pilot chain's middle and its end. None if the method is exact or "annealing", or if
        ``sweeps`` was given.
    """

    method: str
    n_variables: int
    exact: bool
    sweeps: int
    n_temperatures: int
    r_hat: float | None
    autocorrelation: float | None

    def __repr__(self) -> str:
        facts = [f"{self.method} on {self.n_variables:,} variable{'s' * (self.n_variables != 1)}"]
        if self.sweeps:
            facts.append(f"{self.sweeps:,} sweep{'s' * (self.sweeps != 1)}")
        if self.n_temperatures > 1:
            facts.append(f"{self.n_temperatures} temperatures")
        if self.r_hat is not None:
            facts.append(f"R-hat {self.r_hat:.3f}, autocorrelation {self.autocorrelation:.2f}")
        else:
            unchecked = "modes weighed" if self.method == "annealing" else "mixing not checked"
            facts.append("exact" if self.exact else unchecked)
        return f"<{', '.join(facts)}>"


@dataclass(frozen=True)
class SamplingReport:
    """How ``IsingModel.sample`` drew its rows.

    Attributes
    ----------
    runs : tuple of SamplingRun
        One for each method that ran, the one with the most variables first. Separate components
        of a graph can take different methods. Empty if the evidence fixes every variable.

    Examples
    --------
    >>> from isingrs import IsingModel
    >>> _, report = IsingModel([(0, 1)], [0.5], [0, 0]).sample(10, return_report=True)
    >>> report
    <SamplingReport: junction_tree on 2 variables, exact>
    >>> report.method, report.exact
    ('junction_tree', True)
    """

    runs: tuple[SamplingRun, ...]

    @property
    def method(self) -> str:
        """The method that drew the most variables, or "none" if all were fixed."""
        return self.runs[0].method if self.runs else "none"

    @property
    def exact(self) -> bool:
        """Whether every method that ran is exact."""
        return all(run.exact for run in self.runs)

    @property
    def sweeps(self) -> int:
        """The length of the longest chain."""
        return max((run.sweeps for run in self.runs), default=0)

    @property
    def r_hat(self) -> float | None:
        """The worst R-hat, or None if no run checked its mixing."""
        return max((run.r_hat for run in self.runs if run.r_hat is not None), default=None)

    def __repr__(self) -> str:
        runs = "; ".join(repr(run)[1:-1] for run in self.runs)
        return f"<SamplingReport: {runs or 'no free variables'}>"
