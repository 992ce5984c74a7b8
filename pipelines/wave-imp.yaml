# The wave by the implicit scheme (Eq. 10), which is stable at any rate.
extends: wave
potential: {use: imp, inertia: 1, drag: 100, speed: 100}
fit:
  potential.drag: [5, 300, log]
