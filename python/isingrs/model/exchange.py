"""Model files and other libraries' forms of a model."""

from isingrs.model.base import ModelBase


class Exchange(ModelBase):
    pass
