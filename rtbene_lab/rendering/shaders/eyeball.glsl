uniform sampler2D eyeball_map;
uniform mat3 eye;  // to the head's frame
uniform float iris_radius_mm, iris_plane_mm, cornea_centre_mm, cornea_index;
uniform float pupil_share, limbal_ring, veins, glint_size, corneal_haze, occlusion;
uniform vec2 lid_shadow, glints;
uniform vec3 iris_colour, sclera_colour, skin_colour;

in vec3 position;
in vec3 coordinates;  // millimetres to the upper lid, the lower lid and the caruncle
out vec4 pixel;

const float UV_PER_MM = 0.02359, IRIS_INNER_UV = 0.075, IRIS_OUTER_UV = 0.13;

float glint(vec3 mirrored, vec3 lamp) {
    return fade(0.5, 1.2, distance(mirrored, lamp) / glint_size);
}

void main() {
    vec3 local = position * eye, axis = -eye[2];
    float from_axis_mm = local.z < 0.0 ? length(local.xy) : 12.0;
    float cornea = fade(-0.6, 0.6, from_axis_mm - iris_radius_mm);
    vec3 globe_normal = normalize(position);
    vec3 cornea_normal = normalize(position - cornea_centre_mm * axis);

    vec3 ray = refract(-to_camera(), cornea_normal, 1.0 / cornea_index) * eye;
    vec2 on_iris = local.xy + ray.xy * max(-iris_plane_mm - local.z, 0.0) / max(ray.z, 0.1);
    float radius = length(on_iris) / iris_radius_mm + 1e-5;
    float outward = clamp((radius - pupil_share) / (1.0 - pupil_share), 0.0, 1.0);
    vec2 spoke = on_iris / (radius * iris_radius_mm);
    float pattern = 2.0 * texture(
        eyeball_map, 0.5 + spoke * mix(IRIS_INNER_UV, IRIS_OUTER_UV, outward)).a;
    vec3 iris = iris_colour * pattern * (1.0 - limbal_ring * smoothstep(0.7, 1.0, radius));
    iris = mix(vec3(0.004), iris, smoothstep(-0.04, 0.04, radius - pupil_share));

    vec3 vessels = 1.08 * texture(eyeball_map, 0.5 + UV_PER_MM * local.xy).rgb;
    vec3 sclera = sclera_colour * mix(vec3(1), vessels * vessels, veins);
    sclera = mix(sclera, skin_colour * vec3(0.9, 0.6, 0.6), 0.6 * fade(0.0, 2.2, coordinates.z));

    float under_lid = 1.0 - lid_shadow.x * fade(0.0, 2.0 * lid_shadow.y, coordinates.x);
    float corner = smoothstep(5.0, 13.0, abs(position.x)) * (position.x > 0.0 ? 1.3 : 0.6);
    float openness = under_lid * (1.0 - 0.3 * fade(0.0, 1.2, coordinates.y))
        * exp(-occlusion * (0.15 + 0.5 * corner));
    float lit = unshadowed(position, globe_normal);

    // The cornea gathers light onto the side of the iris away from the lamp.
    vec3 iris_normal = normalize(axis - 0.35 * (eye * vec3(spoke, 0)) + 0.4 * to_camera());
    vec3 colour = mix(
        sqrt(sclera * irradiance(globe_normal, lit * under_lid, openness, 0.6)),
        sqrt(iris * irradiance(iris_normal, lit * under_lid, openness, 0.4)),
        cornea);
    colour *= colour;

    vec3 mirrored = reflect(-to_camera(), normalize(mix(globe_normal, cornea_normal, cornea)));
    float room = 0.15 + smoothstep(0.45, 0.75, noise(0.035 * (head * mirrored).xy).r);
    float lamps = glints.x * lit * lit * glint(mirrored, key_direction)
        + glints.y * glint(mirrored, fill_direction);
    colour += smoothstep(0.3, 2.5, coordinates.x)
        * (corneal_haze * room * under_lid * ambient_colour + lamps * (0.25 + 0.75 * cornea));

    float label = from_axis_mm > iris_radius_mm ? SCLERA : radius > pupil_share ? IRIS : PUPIL;
    pixel = vec4(encode(colour), label / 255.0);
}
