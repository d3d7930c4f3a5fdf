"""How the stages of an RDD plan are run. Every tool that runs a plan is built from these parts.

All but `runner` travel to the executors.
"""
