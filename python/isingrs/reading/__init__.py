"""Turns the tables that users have into packed bits."""

from isingrs.reading.packing import pack_table
from isingrs.reading.recoding import recode
from isingrs.reading.weights import apply_weights

__all__ = ["apply_weights", "pack_table", "recode"]
