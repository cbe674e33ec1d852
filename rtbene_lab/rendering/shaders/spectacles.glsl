uniform vec3 lens_offset_mm, frame_colour, reflection_colour;
uniform vec2 lens_half_size_mm, rim_mm;
uniform float brow_z_mm, lens_squareness, lens_opacity, reflection_threshold;

in vec3 position;
out vec4 pixel;

const float EDGE_MM = 0.2;

void main() {
    vec3 p = folded(position) - lens_offset_mm - vec3(0, 0, brow_z_mm);
    vec2 q = p.xy / lens_half_size_mm;
    q.x *= 1.0 + 0.08 * q.y;  // narrower at the bottom
    vec2 powers = pow(abs(q), vec2(lens_squareness));
    float radius = pow(powers.x + powers.y, 1.0 / lens_squareness) + 1e-5;
    float outside_mm = p.z > 0.01 ? 99.0 : (1.0 - 1.0 / radius) * length(p.xy);

    // The bridge, the hinges and the arms are one bar.
    float width_mm = mix(rim_mm.x, rim_mm.y, smoothstep(-0.6, 0.2, q.y));
    float off_bar_mm = abs(p.y + 0.45 * lens_half_size_mm.y) - 0.4 - 0.55 * rim_mm.x;
    float lens = fade(-EDGE_MM, EDGE_MM, outside_mm);
    float frame = (1.0 - lens) * fade(-EDGE_MM, EDGE_MM, min(outside_mm - width_mm, off_bar_mm));

    vec4 room = noise(0.0014 * position.xy);
    float sheen = smoothstep(0.55, 0.85, noise(0.004 * position.xy).r);
    vec3 light = irradiance(vec3(0, 0, -1), 1.0, 1.0, 0.5);
    vec3 frame_levels = encode(light * (frame_colour * (0.6 + sheen) + 0.04 * sheen));

    float glare = 0.65 * smoothstep(0.0, 0.04 + 0.3 * room.g, room.r - reflection_threshold);
    vec4 tint = lens_opacity * vec4(encode(0.3 * room.b * reflection_colour), 1);
    vec4 glass = mix(tint, vec4(encode(reflection_colour), 1), glare);
    pixel = frame * vec4(frame_levels, 1) + lens * glass;
}
