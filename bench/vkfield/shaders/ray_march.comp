#version 450
// Counts each ray's steps through a field of spheres above a floor. Bit 8 marks a hit.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Steps { uint steps[]; };
layout(push_constant) uniform Constants { vec3 eye; uint side; };

float distance_to_scene(vec3 p) {
  vec3 cell = vec3(mod(p.x, 4.0) - 2.0, p.y, mod(p.z, 4.0) - 2.0);
  return min(length(cell) - 0.9, p.y + 1.0);
}

uint march(vec3 direction) {
  float travelled = 0.0;
  for (uint i = 0; i < 96; ++i) {
    float free = distance_to_scene(eye + direction * travelled);
    if (free < 0.01) return i | 256u;
    travelled += free;
    if (travelled > 40.0) return i;
  }
  return 96;
}

void main() {
  uvec2 pixel = gl_GlobalInvocationID.xy;
  if (pixel.x >= side || pixel.y >= side) return;
  vec2 screen = vec2(pixel) / float(side) - vec2(0.5, 0.7);
  steps[pixel.y * side + pixel.x] = march(normalize(vec3(screen, 1.0)));
}
