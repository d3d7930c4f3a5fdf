# When each kind of step runs, and on how many cores.
#
# An untimed step between two timed ones would run alone. So the timed steps run in one stretch,
# and the others gather before and after it, where they run two at a time.

SHARES = config["share_sessions"]
# Holding every core keeps all other jobs from running beside a timed one.
TIMED_THREADS = 1 if SHARES else workflow.cores
UNTIMED_THREADS = 1 if SHARES else max(workflow.cores // 2, 1)

# Priorities. Judging and drawing have the default, and so come last.
EARLIEST = 3  # A long untimed step, so that the data is made beside it.
BEFORE_TIMED = 2
TIMED = 4 if SHARES else 1  # A shared session is the bottleneck, and should never wait.

# Steps take turns in a shared process, so Snakemake should give the other cores other work.
workflow.register_resource("judge", 1)
if SHARES:
    workflow.register_resource("spark", 1)
