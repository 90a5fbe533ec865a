from torch import nn


class LastHour(nn.Linear):
    def __init__(self, channels):
        super().__init__(channels, 1)

    def forward(self, hours):
        return super().forward(hours[:, -1])
