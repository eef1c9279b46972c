"""The modules of contrib/bench.

rows says what is measured and which goals apply. A row pairs a workload with launchers; measure
takes turns among them, through execute; checks judges each outcome; report prints the tables.
"""
