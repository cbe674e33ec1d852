# A rectangle in the source image, in pixels from its top left corner.
float32 left
float32 top
float32 right
float32 bottom
