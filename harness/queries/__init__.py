"""What the experiments on TPC-H and TPC-DS share: their data, their trial and their judge."""
