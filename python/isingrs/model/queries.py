"""Questions that a model answers."""

from isingrs.model.base import ModelBase


class Queries(ModelBase):
    pass
