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
        // Two taps, turned at random from pixel to pixel, give a soft edge with a little grain.
        float turn = fract(52.98 * fract(dot(gl_FragCoord.xy, vec2(0.0671, 0.00584)))) * 2.0 - 1.0;
        vec3 tap = vec3(turn, 1.0 - abs(turn), 0.0) * softness;
        lit = (texture(shadows, shadow_at + tap) + texture(shadows, shadow_at - tap)) * 0.5;
    }
    vec3 paint = texture(art, uv).rgb;  // squared and rooted below: near enough to sRGB
    colour = vec4(sqrt(paint * paint * (indirect + direct * lit) + sheen * lit), 1.0);
}
