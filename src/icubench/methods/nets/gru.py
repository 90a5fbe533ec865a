"""PULSE's GRU."""

from functools import partial

from torch import nn

from icubench.methods.nets.network import Network
from icubench.methods.nets.recurrent import Recurrent


class Gru(Network):
    architecture = partial(Recurrent, nn.GRU, units=[64, 64, 64], dense=[64, 16], dropout=[0.2, 0.3, 0.3, 0.4, 0.5])
