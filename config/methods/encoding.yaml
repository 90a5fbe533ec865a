# How a window is put into words (PULSE A.2), for `likelihood` and the workflows.

# A mean outside the reference range is "slightly" low or high within this share of the range's width, else "very".
slight_margin: 0.5

# Least-squares slope per hour, in percent of the scale, above which a trend is slow, moderate and rapid.
trend_percent: [2, 4, 8]
trend_points: 3

# The scale is the size of the window's mean, except for these, whose mean says nothing about how much a change
# matters. The values are ours: with them a rapid change is 0.4 °C, or 0.04 of pH, in an hour.
trend_scale: {temp: 5, ph: 0.5, be: 10, na: 25, cl: 25, o2sat: 25}
