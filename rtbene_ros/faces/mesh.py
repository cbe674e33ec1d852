"""Which of the 468 points of MediaPipe's mesh, and so of the mean face, are which."""

import numpy as np

EYE_CORNERS = np.array([[362, 263], [133, 33]])  # left and right eye; inner and outer corner
HAIRLINE = np.array([127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356])
DLIB_68 = np.array([
    34, 227, 137, 177, 215, 135, 170, 171, 175, 396, 395, 364, 435, 401, 366, 447, 264,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    6, 197, 4, 1, 242, 141, 94, 370, 462,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91,  # outer lips
    62, 41, 12, 271, 292, 403, 15, 179,  # inner lips
])  # fmt: skip
