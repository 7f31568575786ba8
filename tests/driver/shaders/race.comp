#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint y[]; };
shared uint seen[64];
void main() {
  seen[gl_LocalInvocationID.x] = 5;
  y[gl_LocalInvocationID.x] = min(seen[63 - gl_LocalInvocationID.x], 0) + 9;
}
