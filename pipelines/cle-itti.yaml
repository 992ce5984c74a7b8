# Constrained Lévy Exploration on the Itti-Koch map, as in the wave paper's tables.
extends: itti
gaze: {use: cle}
saliency: {source: fixations, blur_deg: 1}
