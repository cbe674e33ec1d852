uniform mat4 view;

in vec3 in_position, in_normal, in_coordinates, in_shading;
out vec3 position, normal, coordinates, shading;

void main() {
    position = in_position;
    normal = in_normal;
    coordinates = in_coordinates;
    shading = in_shading;
    gl_Position = view * vec4(in_position, 1);
}
