"""The airports of the transit format, apart from it so that a subject can import them cheaply."""

AIRPORTS = (
    *("SEA", "ATL", "LAX", "ORD", "DFW", "JFK", "DEN", "SFO", "CLT", "LAS"),
    *("PHX", "MIA", "IAH", "MCO", "EWR", "MSP", "BOS", "DTW", "PHL", "LGA"),
    *("FLL", "BWI", "DCA", "MDW", "SLC", "IAD", "SAN", "HNL", "TPA", "PDX"),
)
