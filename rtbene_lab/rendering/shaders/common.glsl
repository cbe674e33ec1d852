#version 330
// Precedes every shader. Lengths are millimetres in the head's frame; colours are linear RGB.

uniform mat3 head;  // to the camera's frame
uniform mat4 key_view;
uniform float depth_range_mm, key_softness, midline_mm;
uniform vec2 noise_offset;
uniform vec3 key_direction, key_colour, fill_direction, fill_colour, ambient_colour;
uniform sampler2D noise_map, shadow_map;

const float SKIN = 0.0, SCLERA = 1.0, IRIS = 2.0, PUPIL = 3.0;

vec3 to_camera() {
    return vec3(0, 0, -1) * head;
}

// The same point on the left half of the face.
vec3 folded(vec3 point) {
    return vec3(midline_mm + abs(point.x - midline_mm), point.yz);
}

vec4 noise(vec2 uv) {
    return texture(noise_map, uv + noise_offset);
}

// One below `low`, zero above `high`.
float fade(float low, float high, float x) {
    return 1.0 - smoothstep(low, high, x);
}

// The share of the key lamp that reaches a point.
float unshadowed(vec3 point, vec3 normal) {
    vec3 seen = 0.5 + 0.5 * (key_view * vec4(point + 0.8 * normal, 1)).xyz;
    float reach = 0.006 + 0.03 * key_softness, soft_mm = 2.0 + 7.0 * key_softness;
    vec3 nearest = vec3(
        texture(shadow_map, seen.xy + reach * vec2(0, 1)).r,
        texture(shadow_map, seen.xy + reach * vec2(0.87, -0.5)).r,
        texture(shadow_map, seen.xy + reach * vec2(-0.87, -0.5)).r);
    vec3 behind_mm = 2.0 * depth_range_mm * (seen.z - nearest);
    return 1.0 - dot(smoothstep(0.3, soft_mm, behind_mm), vec3(0.3));
}

// Diffuse light. Scattering under the surface carries it `wrap` past the terminator.
vec3 irradiance(vec3 normal, float lit, float openness, float wrap) {
    vec2 lamps = vec2(dot(normal, key_direction), dot(normal, fill_direction));
    lamps = max((lamps + wrap) / (1.0 + wrap), 0.0);
    return key_colour * lamps.x * lit * sqrt(openness)
        + (fill_colour * lamps.y + ambient_colour * (0.8 - 0.3 * normal.y)) * openness;
}

// Display levels in BGR order, with gamma 2 and highlights that roll off.
vec3 encode(vec3 colour) {
    return sqrt(colour * inversesqrt(1.0 + 0.6 * colour * colour)).bgr;
}
