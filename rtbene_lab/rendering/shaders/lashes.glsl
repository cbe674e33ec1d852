uniform sampler2D lash_map;
uniform vec2 lash_density;
uniform vec3 hair_colour;

in vec3 coordinates;  // 0 upper or 1 lower, root to tip, nose to temple
out vec4 pixel;

void main() {
    vec2 coverage = lash_density * texture(lash_map, coordinates.zy).rg;
    float depth = mix(coverage.x, coverage.y, coordinates.x) * smoothstep(0.0, 0.3, coordinates.z);
    float opacity = 1.0 - exp(-1.5 * depth);
    if (opacity < 0.02) discard;
    pixel = opacity * vec4(encode(0.4 * hair_colour * (ambient_colour + fill_colour)), 1);
}
