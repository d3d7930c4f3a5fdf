# How the study presents the library's methods. A method needs no entry here: without one it
# follows these in every table and figure, with a spare colour and marker.

roles:
  baseline: dd  # speed-ups are over it; as in the paper, it stops at its first cause
  ours: rowsift  # held to the targets
  ours_sampled: rowsift-approx  # reads on until it has a cause
  published: bigsift  # set beside the paper's figures
  published_sampled: bigsift-sampled  # reads a fixed share of the input
  tracer: titian  # answers with a trace, so it has no time to a cause

# In the order in which they run and are shown. Okabe and Ito's colours stay apart under colour
# blindness, and the markers do so in grey print. The ablation table prints a method's note.
methods:
  dd: {colour: "#D55E00", marker: s}
  dd-fast:
    colour: "#CC79A7"
    marker: P
    note: ddmin with the memo and in-process runs, but no provenance
  titian: {colour: "#009E73", marker: p}
  bigsift: {colour: "#E69F00", marker: D}
  rowsift: {colour: "#0072B2", marker: o}
  bigsift-sampled: {colour: "#CC79A7", marker: d}
  rowsift-approx: {colour: "#56B4E9", marker: X}
