import signal

from hypothesis import HealthCheck, settings

# A shell's background job ignores Ctrl-C, as would its children: the tests of Ctrl-C would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Seeded, and without deadlines: the first example may compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
