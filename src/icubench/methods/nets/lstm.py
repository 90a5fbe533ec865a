"""PULSE's LSTM."""

from functools import partial

from torch import nn

from icubench.methods.nets.network import Network
from icubench.methods.nets.recurrent import Recurrent


class Lstm(Network):
    architecture = partial(Recurrent, nn.LSTM, units=[256, 128, 64], dense=[64], dropout=[0.2, 0.3, 0.4])
