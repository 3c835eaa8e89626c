import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does: idle threads spin
