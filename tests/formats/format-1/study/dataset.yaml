duration_s: 1
pixels_per_degree: 4
