#version 330
uniform sampler2D art;
uniform sampler2DShadow shadows;
uniform float softness;

in vec2 uv;
in vec3 shadow_at;
in vec3 direct;
in vec3 indirect;
in float sheen;
out vec4 colour;

void main() {
    float lit = 1.0;
    if (all(lessThan(abs(shadow_at - 0.5), vec3(0.49)))) {
        vec3 step = vec3(softness, softness * 0.4, 0.0);
        lit = (texture(shadows, shadow_at + step) + texture(shadows, shadow_at - step)) * 0.5;
    }
    vec3 paint = texture(art, uv).rgb;  // squared and rooted below: near enough to sRGB
    colour = vec4(sqrt(paint * paint * (indirect + direct * lit) + sheen * lit), 1.0);
}
