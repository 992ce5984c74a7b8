# The wave by the explicit scheme of second order (Eq. 8).
extends: wave
potential: {use: ex1, inertia: 1, drag: 100, speed: 100}
fit:
  potential.drag: [5, 300, log]
