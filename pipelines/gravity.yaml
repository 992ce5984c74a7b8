# G-Eymol, the wave's forerunner: the mass's gravitational potential in free space.
extends: wave
mass: {inhibition: {rate_per_s: 2.65, sigma_retina_px: 28.5}}
potential: {use: gravity}
gaze: {damping_per_s: 9, gain: 1.9e+4}
