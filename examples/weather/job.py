"""The spread of snowfall in each state, by day of the year and by year."""

STATES = {"99504": "AK", "83836": "ID"}


def readings(line):
    zip_code, date, snow = line.split(",")
    day, year = date.rsplit("/", 1)
    millimetres = float(snow[:-2]) * (1 if snow.endswith("mm") else 304.8)
    return [((STATES[zip_code], day), millimetres), ((STATES[zip_code], year), millimetres)]


def spread(depths):
    return max(depths) - min(depths)


def job(lines):
    return lines.flatMap(readings).groupByKey().mapValues(spread)
