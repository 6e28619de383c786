"""The constant that a model from another source brings along."""

from typing import Any

from isingrs.model.base import ModelBase


class Offset(ModelBase):
    _offset = 0.0

    @property
    def offset(self) -> float:
        """A constant in the exponent: 0 unless the model came from a UAI file or from dimod.

        It changes no probability. It is part of log Z, which thus agrees with the source's.
        """
        return self._offset

    def __getstate__(self) -> Any:
        return *super().__getstate__(), self._offset

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state[:-1])
        vars(self).update(_offset=state[-1])
