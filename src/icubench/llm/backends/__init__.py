import os

# Read when torch loads. Threads that spin while they wait run several times slower beside any other job.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
