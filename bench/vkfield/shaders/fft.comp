#version 450
#define POINTS 256
layout(local_size_x = POINTS / 2) in;  // One workgroup for each signal.
layout(binding = 0) readonly buffer Signals { vec2 signals[]; };
layout(binding = 1) writeonly buffer Spectra { vec2 spectra[]; };
layout(push_constant) uniform Constants { float direction; };

shared vec2 points[POINTS];

vec2 multiply(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void main() {
  uint local = gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * POINTS;
  for (uint i = local; i < POINTS; i += POINTS / 2)
    points[bitfieldReverse(i) >> 24] = signals[first + i];
  barrier();
  for (uint span = 1; span < POINTS; span *= 2) {
    uint k = local % span;
    uint even = (local / span) * 2 * span + k;
    float angle = direction * 3.14159265 * float(k) / float(span);
    vec2 a = points[even];
    vec2 b = multiply(points[even + span], vec2(cos(angle), sin(angle)));
    points[even] = a + b;
    points[even + span] = a - b;
    barrier();
  }
  spectra[first + local] = points[local];
  spectra[first + local + POINTS / 2] = points[local + POINTS / 2];
}
