"""The parts of other libraries that steps and engines import when they first run."""

SCIPY = ("scipy.interpolate", "scipy.optimize", "scipy.spatial")
SKLEARN = (*SCIPY, "sklearn.ensemble", "sklearn.cluster")
