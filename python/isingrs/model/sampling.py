"""Drawing samples from a model."""

from isingrs.model.base import ModelBase


class Sampling(ModelBase):
    pass
