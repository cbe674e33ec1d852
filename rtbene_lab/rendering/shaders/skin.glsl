uniform sampler2D raised_map, lowered_map;
uniform float lid_drop, closure, skin_contrast, skin_gloss, lash_line_rings, occlusion;
uniform vec2 lash_line, hairline_mm;
uniform vec3 skin_colour, sclera_colour, socket_tint, hair_colour;
uniform vec4 brow;

in vec3 position, normal;
in vec3 coordinates;  // texture u and v, rings from the opening
in vec3 shading;  // share of upper lid, cavity
out vec4 pixel;

float highlight(vec3 n, vec3 lamp) {
    return pow(max(dot(n, normalize(lamp + to_camera())), 0.0), 24.0);
}

void main() {
    float ring = coordinates.z, upper = shading.x;
    float cavity = shading.y * (1.0 - 0.5 * fade(0.0, 4.0, ring));
    vec3 p = folded(position);
    vec4 grain = noise(vec2(p.x + 0.5 * p.z, p.y) * vec2(0.03, 0.02));
    vec4 blotch = noise(vec2(p.x + 0.5 * p.z, p.y) * vec2(0.004, 0.003));

    vec2 uv = coordinates.xy;
    vec3 detail = 2.0 * mix(texture(raised_map, uv).rgb, texture(lowered_map, uv).rgb, lid_drop);
    vec3 albedo = skin_colour * pow(detail, vec3(2.0 * skin_contrast));
    albedo *= 0.84 + 0.1 * grain.r + 0.22 * blotch.r;
    albedo *= mix(vec3(1), socket_tint, fade(3.0, 7.0, ring) * (0.6 + 0.4 * upper));

    // The lash line thins toward the nose. The lower lid's wet margin stays bare until it is shut.
    float reach = lash_line_rings + 0.7 * smoothstep(7.0, 13.0, p.x);
    float lashes = fade(reach - 1.1, reach, ring);
    lashes *= smoothstep(-0.6, 0.0, ring) * (0.45 + 0.55 * smoothstep(-14.0, -6.0, p.x));
    float lower = lash_line.y * smoothstep(0.2, 0.9, ring);
    lower = max(lower, 0.8 * closure * fade(0.6, 1.4, ring));
    float line = lashes * mix(lower, lash_line.x, smoothstep(0.0, 0.7, upper));
    albedo = mix(albedo, 0.5 * hair_colour, line);
    float caruncle = fade(-0.6, 0.2, ring) * (1.0 - closure);
    albedo = mix(albedo, mix(skin_colour, sclera_colour, 0.5) * vec3(1, 0.7, 0.7), 0.7 * caruncle);

    float off_brow_mm = abs(p.y + brow.y - brow.w * (p.x - 3.0) * (p.x - 3.0));
    float hair = brow.x * fade(0.2, 1.6, (off_brow_mm + 2.0 * grain.g - 1.0) / brow.z)
        * smoothstep(-25.0, -16.0, p.x) * fade(15.0, 28.0, p.x) * smoothstep(5.0, 6.5, ring);
    vec2 in_hair_mm = vec2(hairline_mm.x - p.y, p.z - hairline_mm.y) + 14.0 * (blotch.gb - 0.5);
    hair = max(hair, smoothstep(-3.0, 3.0, max(in_hair_mm.x, in_hair_mm.y) + 4.0 * grain.b - 2.0));
    albedo = mix(albedo, hair_colour * (0.5 + grain.a), hair);

    vec3 n = normalize(normalize(normal) + 0.16 * (grain.gba - 0.5) + 0.2 * (blotch.gba - 0.5));
    float lit = unshadowed(position, n);
    float openness = min(exp(-1.6 * occlusion * cavity), 1.1);
    vec3 gloss = key_colour * lit * highlight(n, key_direction)
        + fill_colour * highlight(n, fill_direction);
    gloss *= 2.0 * skin_gloss * openness * (1.0 - hair) * (1.0 - lashes);
    vec3 colour = albedo * irradiance(n, lit, openness, 0.1 + 0.4 * key_softness) + gloss;
    pixel = vec4(encode(colour), SKIN);
}
