"""Limits on input, set well above real use so that a slip is refused before it exhausts the machine."""

MAX_PIXELS = 150_000_000
MAX_RETINA_SIDE_PX = 4096
MAX_PADDING_PX = 1024
MAX_OBSERVERS = 10_000
MAX_DURATION_S = 3600
MAX_RATE_HZ = 20_000
MAX_BLUR_DEG = 90
MAX_SPEC_BYTES = 1_000_000
MAX_SPEC_DEPTH = 20
MAX_SPEC_VALUES = 100_000
# On video every observer's field is alive at once.
MAX_LIVE_FIELD_CELLS = 500_000_000
