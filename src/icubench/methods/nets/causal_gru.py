"""A GRU that reads a stay once, from admission on, and scores each hour from the state at that hour."""

from functools import partial

from torch import nn

from icubench.methods.nets.network import Network
from icubench.methods.nets.recurrent import Recurrent


class CausalGru(Network):
    architecture = partial(Recurrent, nn.GRU, units=[64], dense=[32], dropout=[0.3])
