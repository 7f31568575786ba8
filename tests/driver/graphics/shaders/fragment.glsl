// What most fragment shaders here need.
layout(push_constant) uniform Constants { uvec4 constants; };
layout(binding = 0) buffer Counts { uint counts[]; };
layout(location = 0) out vec4 result;

#define pixel ivec2(gl_FragCoord.xy)
void count(uint by) { atomicAdd(counts[pixel.y * 137 + pixel.x], by); }
bool is_dropped() { return (pixel.x + 2 * pixel.y) % 3 == 0; }
