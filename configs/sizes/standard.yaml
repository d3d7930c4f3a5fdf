# The committed reference run: sized for two cores.
partitions: 8
timeout_s: 300
