#version 330
uniform mat4 camera;
uniform mat4 sun;
uniform vec3 eye;
uniform vec3 light_directions[3];  // the first is the sun, which casts the shadows
uniform vec3 light_colours[3];
uniform vec3 ambient;
uniform vec3 dapple;  // the wave vector of uneven light
uniform float gloss;

in vec3 position;
in vec3 normal;
in vec2 art_at;
out vec2 uv;
out vec3 shadow_at;
out vec3 direct;
out vec3 indirect;
out float sheen;

void main() {
    gl_Position = camera * vec4(position, 1.0);
    uv = art_at;
    shadow_at = (sun * vec4(position + normal * 2.0, 1.0)).xyz * 0.5 + 0.5;
    direct = light_colours[0] * max(dot(normal, light_directions[0]), 0.0);
    indirect = ambient * (0.72 + 0.28 * normal.z) * (1.0 + 0.15 * sin(dot(position, dapple)));
    for (int i = 1; i < 3; i++) {
        indirect += light_colours[i] * max(dot(normal, light_directions[i]) * 0.8 + 0.2, 0.0);
    }
    vec3 halfway = normalize(normalize(eye - position) + light_directions[0]);
    sheen = gloss * (0.06 + pow(max(dot(normal, halfway), 0.0), 14.0));
}
